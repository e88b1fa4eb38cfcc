//! Secondary indexes. `lookup` is among the reads.

use widerow::{Escaped, Result};

use crate::shell::arguments::Arguments;
use crate::shell::session::Session;
use crate::shell::value::Value;
use crate::transfer::progress_bar;

pub fn create(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let table = session.table(&arguments.table()?)?;
    let name = arguments.next("the index")?.text()?;
    let column = arguments.last("the column")?.bytes()?;
    table.describe()?;
    // From here on, "already exists" is about the index.
    arguments.table = None;
    let bar = progress_bar(Some(0));
    table.create_index(&name, column, |step| {
        bar.set_length(step.total);
        bar.set_position(step.done);
    })?;
    Ok(Value::Nil)
}

pub fn drop(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let table = session.table(&arguments.table()?)?;
    table.drop_index(&arguments.last("the index")?.text()?).map(|()| Value::Nil)
}

pub fn list(session: &mut Session, arguments: &mut Arguments) -> Result<Value> {
    let indexes = session.table(&arguments.last_table()?)?.describe()?.schema.indexes;
    session.out.header("INDEX", "COLUMN")?;
    for (name, column) in &indexes {
        let qualifier = Escaped(column.qualifier().unwrap_or_default());
        session.out.row(name, &format!("{}:{qualifier}", Escaped(column.family())))?;
    }
    session.out.footer(indexes.len())?;
    Ok(Value::List(indexes.keys().map(Value::text).collect()))
}
