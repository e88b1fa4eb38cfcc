//! HBase's REST gateway. Paths are split before they are decoded, so this routes them itself.

mod cluster;
mod namespaces;
mod reads;
mod row_path;
mod scanner;
mod scans;
mod schema;
mod writes;

use axum::http::{Method, StatusCode};
use widerow_core::TableName;

use crate::failure::{Answer, Failure};
use crate::reply::Reply;
use crate::request::{Request, form_decode};
use row_path::RowPath;
pub use scanner::Scanner;

const GET: Method = Method::GET;
const PUT: Method = Method::PUT;
const POST: Method = Method::POST;
const DELETE: Method = Method::DELETE;
const ALL_METHODS: &str = "GET, PUT, POST, DELETE";

pub fn answer(request: &Request) -> Answer<Reply> {
    let path = request.head.uri.path();
    let path = path.strip_prefix('/').unwrap_or(path);
    let segments: Vec<&str> = path.strip_suffix('/').unwrap_or(path).split('/').collect();
    let get =
        |show: &dyn Fn(&Request) -> Answer<Reply>| only_get(request).and_then(|()| show(request));
    match segments[..] {
        [""] if request.header("accept").is_some_and(|accept| accept.starts_with("text/html")) => {
            get(&|_| Ok(Reply::empty(StatusCode::FOUND).header("location", "/ui")))
        }
        [""] => get(&cluster::tables),
        ["version"] | ["version", "rest"] => get(&cluster::version),
        ["version", "cluster"] => get(&cluster::cluster_version),
        ["status", "cluster"] => get(&cluster::status),
        ["namespaces"] => get(&namespaces::list),
        ["namespaces", name, "tables"] => get(&|request| namespaces::tables(request, name)),
        ["namespaces", name] => match method(request) {
            GET => namespaces::describe(request, name),
            POST => namespaces::create(request, name),
            PUT => namespaces::alter(request, name),
            DELETE => namespaces::delete(request, name),
            _ => Err(Failure::only(ALL_METHODS)),
        },
        [table, ref rest @ ..] if !rest.is_empty() => {
            in_table(request, TableName::new(form_decode(table))?, rest)
        }
        _ => Err(Failure::not_found("no such path; try /TABLE/schema, /TABLE/ROW or /ui")),
    }
}

fn in_table(request: &Request, table: TableName, segments: &[&str]) -> Answer<Reply> {
    match (segments, method(request)) {
        (["exists"], GET) => schema::exists(request, table),
        (["regions"], GET) => cluster::regions(request, table),
        (["multiget", columns @ ..], GET) => reads::multi_get(request, &table, columns),
        (["exists" | "regions"] | ["multiget", ..], _) => Err(Failure::only("GET")),
        (["schema"], GET) => schema::describe(request, table),
        (["schema"], PUT) => schema::replace(request, table),
        (["schema"], POST) => schema::update(request, table),
        (["schema"], DELETE) => schema::delete(request, table),
        (["scanner"], PUT | POST) => scanner::open(request, table),
        (["scanner"], _) => Err(Failure::only("PUT, POST")),
        // A HEAD would move the scanner on and throw its cells away.
        (["scanner", id], _) if request.head.method == GET => scanner::read(request, &table, id),
        (["scanner", id], DELETE) => scanner::close(request, &table, id),
        (["scanner", _], _) => Err(Failure::only("GET, DELETE")),
        ([glob], GET) if glob.ends_with('*') => {
            scans::stateless(request, table, &glob[..glob.len() - 1])
        }
        (_, GET) => reads::get(request, table, RowPath::parse(request, segments)?),
        (_, PUT | POST) => writes::write(request, &table, &RowPath::parse(request, segments)?),
        (_, DELETE) => writes::delete(request, &table, &RowPath::parse(request, segments)?),
        _ => Err(Failure::only(ALL_METHODS)),
    }
}

fn method(request: &Request) -> Method {
    if request.head.method == Method::HEAD { GET } else { request.head.method.clone() }
}

fn only_get(request: &Request) -> Answer<()> {
    if method(request) == GET { Ok(()) } else { Err(Failure::only("GET")) }
}
