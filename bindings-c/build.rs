//! Gives the shared library the name it is installed under; see `package/install.sh`.

fn main() {
    // Before 1.0, each minor version may change the ABI.
    let abi = concat!(env!("CARGO_PKG_VERSION_MAJOR"), ".", env!("CARGO_PKG_VERSION_MINOR"));
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "macos") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libwiderow.{abi}.dylib");
    } else {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libwiderow.so.{abi}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
