//! Reads Python arguments, borrowing their bytes where it can.

#![allow(unsafe_code, reason = "a put reads its dict with no reference counting")]

use std::borrow::Cow;
use std::ptr::null_mut;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyByteArray, PyBytes, PyDict, PyList, PyMapping, PyMemoryView, PyString, PyTuple,
};
use widerow::Settings;

use crate::error::{Result, wrong_type};

/// Any Python object, as an argument.
pub type Object<'a, 'py> = &'a Bound<'py, PyAny>;
/// An argument that may be None.
pub type Optional<'a, 'py> = Option<Object<'a, 'py>>;

/// happybase takes any object as a flag, where pyo3 would insist on a `bool`.
pub fn truthy(flag: Object<'_, '_>) -> PyResult<bool> {
    flag.is_truthy()
}

/// The contents of `bytes`, of `str` as UTF-8, or a copy of a `bytearray` or `memoryview`.
#[inline]
pub fn bytes<'a>(object: Object<'a, '_>, what: &str) -> Result<Cow<'a, [u8]>> {
    match exact_bytes(object) {
        Some(bytes) => Ok(Cow::Borrowed(bytes)),
        None => other_bytes(object, what),
    }
}

#[inline]
fn exact_bytes<'a>(object: Object<'a, '_>) -> Option<&'a [u8]> {
    object.is_exact_instance_of::<PyBytes>().then(|| {
        let (mut start, mut len) = (null_mut(), 0);
        // SAFETY: it cannot fail on `bytes`, whose contents stay put for as long as it lives.
        unsafe {
            ffi::PyBytes_AsStringAndSize(object.as_ptr(), &mut start, &mut len);
            std::slice::from_raw_parts(start.cast::<u8>(), len as usize)
        }
    })
}

fn other_bytes<'a>(object: Object<'a, '_>, what: &str) -> Result<Cow<'a, [u8]>> {
    if let Ok(text) = object.cast::<PyString>() {
        Ok(text.to_str()?.as_bytes().into())
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        Ok(bytes.as_bytes().into())
    } else if let Ok(array) = object.cast::<PyByteArray>() {
        Ok(array.to_vec().into())
    } else if object.is_instance_of::<PyMemoryView>() {
        Ok(PyByteArray::from(object)?.to_vec().into())
    } else {
        Err(wrong_type(what, "bytes or str", object))
    }
}

pub fn owned_bytes(object: Option<Object<'_, '_>>, what: &str) -> Result<Option<Vec<u8>>> {
    object.map(|object| Ok(bytes(object, what)?.into_owned())).transpose()
}

/// Visits the items of any iterable but a string, which is nearly always a missing pair of brackets.
#[inline]
pub fn for_each<'py>(
    items: Object<'_, 'py>,
    what: &str,
    mut visit: impl FnMut(Bound<'py, PyAny>) -> Result<()>,
) -> Result<()> {
    if let Ok(list) = items.cast_exact::<PyList>() {
        return list.iter().try_for_each(visit);
    }
    if let Ok(tuple) = items.cast_exact::<PyTuple>() {
        return tuple.iter().try_for_each(visit);
    }
    let is_string = items.is_instance_of::<PyBytes>() || items.is_instance_of::<PyString>();
    match items.try_iter() {
        Ok(mut items) if !is_string => items.try_for_each(|item| visit(item?)),
        _ => Err(wrong_type(what, "a list or tuple", items)),
    }
}

#[inline]
pub fn list<'py, T>(
    items: Object<'_, 'py>,
    what: &str,
    mut read: impl FnMut(Bound<'py, PyAny>) -> Result<T>,
) -> Result<Vec<T>> {
    let mut list = Vec::new();
    for_each(items, what, |item| read(item).map(|item| list.push(item)))?;
    Ok(list)
}

pub fn byte_strings(items: Option<Object<'_, '_>>, what: &str) -> Result<Vec<Vec<u8>>> {
    let read = |item: Bound<'_, PyAny>| Ok(bytes(&item, "each item")?.into_owned());
    items.map_or(Ok(Vec::new()), |items| list(items, what, read))
}

/// Visits the keys and values of any mapping.
pub fn for_each_item<'py>(
    mapping: Object<'_, 'py>,
    what: &str,
    mut visit: impl FnMut(&[u8], Object<'_, 'py>) -> Result<()>,
) -> Result<()> {
    let mapping = mapping.cast::<PyMapping>().map_err(|_| wrong_type(what, "a dict", mapping))?;
    mapping.items()?.iter().try_for_each(|item| {
        let (key, value): (Bound<'_, PyAny>, Bound<'_, PyAny>) = item.extract()?;
        visit(&bytes(&key, "each key")?, &value)
    })
}

/// Visits a `{column: value}` mapping. `visit` must run no Python code.
#[inline]
pub fn for_each_cell(
    cells: Object<'_, '_>,
    mut visit: impl FnMut(&[u8], &[u8]) -> widerow::Result<()>,
) -> Result<()> {
    if !cells.is_exact_instance_of::<PyDict>() {
        return for_each_item(cells, "the data", |column, value| {
            Ok(visit(column, &bytes(value, "a value")?)?)
        });
    }
    let (mut position, mut column, mut value) = (0, null_mut(), null_mut());
    // SAFETY: `cells` is a dict. It keeps the borrowed entries alive unless Python code changes
    // it, so they are used as they are only where none can run.
    while unsafe { ffi::PyDict_Next(cells.as_ptr(), &mut position, &mut column, &mut value) } != 0 {
        let [column, value] =
            [column, value].map(|it| unsafe { Borrowed::from_ptr(cells.py(), it) });
        if let (Some(column), Some(value)) = (exact_bytes(&column), exact_bytes(&value)) {
            visit(column, value)?;
        } else {
            let (column, value) = (column.to_owned(), value.to_owned());
            visit(&bytes(&column, "a column")?, &bytes(&value, "a value")?)?;
        }
    }
    Ok(())
}

/// A number that counts something, with an error that names it if it is below `least`.
pub fn at_least<T: TryFrom<i64>>(least: i64, what: &str, number: Option<i64>) -> Result<Option<T>> {
    let check = |number: i64| match T::try_from(number) {
        _ if number < least => Err(format!("{what} must be at least {least}, not {number}")),
        converted => converted.map_err(|_| format!("{what} is too large: {number}")),
    };
    Ok(number.map(check).transpose().map_err(widerow::Error::invalid)?)
}

/// A `{name: value}` mapping as text, which is how the SDK takes settings.
pub fn settings(mapping: Option<Object<'_, '_>>) -> Result<Settings> {
    let mut settings = Settings::new();
    if let Some(mapping) = mapping.filter(|mapping| !mapping.is_none()) {
        for_each_item(mapping, "the settings", |name, value| {
            let value = if let Ok(bytes) = value.cast::<PyBytes>() {
                String::from_utf8_lossy(bytes.as_bytes()).into_owned()
            } else if let Ok(flag) = value.cast::<PyBool>() {
                flag.is_true().to_string()
            } else {
                value.str()?.to_str()?.to_owned()
            };
            settings.push((String::from_utf8_lossy(name).into_owned(), value));
            Ok(())
        })?;
    }
    Ok(settings)
}
