//! Filters over a whole row at a time, with no seeking and no cursor.
//!
//! The state that lasts between rows is the filter itself: a page counts down, and a `WHILE` that
//! has failed becomes `FilterAll`.

use std::collections::{BTreeMap, BTreeSet};

use widerow_core::Filter;

use crate::harness::PlainCell;

/// One row, and what the filters decide about it besides which cells pass.
struct Row<'a> {
    key: &'a [u8],
    cells: &'a [PlainCell],
    /// Cells that only a test of every version may look at.
    history: Vec<usize>,
    removed: BTreeSet<usize>,
}

#[derive(Default)]
struct Ruling {
    /// The cells that pass, and `length_as_value` for those that lose their value.
    passed: BTreeMap<usize, Option<bool>>,
    rejects_row: bool,
    /// `None` for a branch of `OR` that does not pass the row's key.
    inner: Vec<Option<Ruling>>,
    saw_failure: bool,
}

fn inner(filter: &mut Filter) -> &mut [Filter] {
    match filter {
        Filter::And(list) | Filter::Or(list) => list,
        Filter::Skip(one) | Filter::While(one) => std::slice::from_mut(one),
        _ => &mut [],
    }
}

fn passes_key(filter: &mut Filter, key: &[u8], reverse: bool) -> bool {
    let answers: Vec<_> = inner(filter).iter_mut().map(|f| passes_key(f, key, reverse)).collect();
    match filter {
        Filter::Prefix(prefix) => key.starts_with(prefix),
        Filter::InclusiveStop(stop) if reverse => key >= &stop[..],
        Filter::InclusiveStop(stop) => key <= &stop[..],
        Filter::Row(comparison) => comparison.matches(key),
        Filter::FuzzyRow(keys) => keys.iter().any(|fuzzy| {
            key.iter().zip(&fuzzy.key).zip(&fuzzy.mask).all(|((a, b), any)| *any == 1 || a == b)
        }),
        Filter::MultiRowRange(ranges) => ranges.iter().any(|range| range.contains(key)),
        Filter::RandomRow(chance) => *chance >= 1.0,
        Filter::Page(0) | Filter::FilterAll => false,
        Filter::Or(_) => answers.contains(&true),
        Filter::While(_) if !answers[0] => {
            *filter = Filter::FilterAll;
            false
        }
        _ => !answers.contains(&false),
    }
}

fn allows_time(filter: &Filter, timestamp: i64) -> bool {
    match filter {
        Filter::Timestamps(list) => list.contains(&timestamp),
        Filter::TimeRange(range) => (range.min..range.max).contains(&timestamp),
        Filter::And(list) => list.iter().all(|f| allows_time(f, timestamp)),
        Filter::Or(list) => list.iter().any(|f| allows_time(f, timestamp)),
        _ => true,
    }
}

fn time_filters(filter: &Filter) -> Vec<&Filter> {
    match filter {
        Filter::Timestamps(_) | Filter::TimeRange(_) => vec![filter],
        Filter::And(list) | Filter::Or(list) => list.iter().flat_map(time_filters).collect(),
        _ => Vec::new(),
    }
}

impl Row<'_> {
    /// The first `count` of each column among `some`.
    fn newest(&self, some: impl Iterator<Item = usize>, count: usize) -> Vec<usize> {
        let some: Vec<_> = some.collect();
        let columns = some.chunk_by(|&a, &b| self.cells[a].same_column(&self.cells[b]));
        columns.flat_map(|versions| versions.iter().copied().take(count)).collect()
    }

    fn judge(&mut self, filter: &mut Filter, shown: &[usize], reverse: bool) -> Ruling {
        let cells = self.cells;
        let such = |test: &dyn Fn(&PlainCell) -> bool| -> Vec<usize> {
            shown.iter().copied().filter(|&index| test(&cells[index])).collect()
        };
        let columns = self.newest(shown.iter().copied(), 1).into_iter();
        let excludes = matches!(filter, Filter::SingleColumnValueExclude(_));
        let mut ruling = Ruling::default();
        let passed: Vec<usize> = match filter {
            Filter::And(_) | Filter::Or(_) | Filter::Skip(_) | Filter::While(_) => {
                return self.combine(filter, shown, reverse);
            }
            Filter::KeyOnly { length_as_value } => {
                ruling.passed.extend(shown.iter().map(|&index| (index, Some(*length_as_value))));
                return ruling;
            }
            Filter::FirstKeyOnly => columns.take(1).collect(),
            Filter::FirstKeyValueMatchingQualifiers(list) => {
                let last = such(&|cell| list.contains(&cell.qualifier)).first().copied();
                shown.iter().copied().filter(|&i| last.is_none_or(|last| i <= last)).collect()
            }
            Filter::Family(test) => such(&|cell| test.matches(&cell.family)),
            Filter::Qualifier(test) => such(&|cell| test.matches(&cell.qualifier)),
            Filter::Value(test) => such(&|cell| test.matches(&cell.value)),
            Filter::ColumnPrefix(prefix) => such(&|cell| cell.qualifier.starts_with(prefix)),
            Filter::MultipleColumnPrefix(list) => {
                such(&|cell| list.is_empty() || list.iter().any(|p| cell.qualifier.starts_with(p)))
            }
            Filter::ColumnRange { min, min_inclusive, max, max_inclusive } => such(&|cell| {
                let name = &cell.qualifier;
                (min.is_empty() || name > min || (*min_inclusive && name == min))
                    && (max.is_empty() || name < max || (*max_inclusive && name == max))
            }),
            Filter::ColumnPagination { limit, offset } => {
                columns.skip(*offset as usize).take(*limit as usize).collect()
            }
            Filter::ColumnPaginationFrom { limit, qualifier } => columns
                .skip_while(|&i| cells[i].qualifier < *qualifier)
                .take(*limit as usize)
                .collect(),
            Filter::ColumnCountGet(limit) => columns.take(*limit as usize).collect(),
            Filter::Timestamps(_) | Filter::TimeRange(_) => {
                such(&|c| allows_time(filter, c.timestamp))
            }
            Filter::ColumnValue { family, qualifier, comparison } => {
                such(&|cell| cell.is(family, qualifier) && comparison.matches(&cell.value))
            }
            Filter::SingleColumnValue(test) | Filter::SingleColumnValueExclude(test) => {
                let versions = such(&|cell| cell.is(&test.family, &test.qualifier));
                let matches = |&index: &usize| test.comparison.matches(&cells[index].value);
                ruling.rejects_row = match versions.first() {
                    None => test.filter_if_missing,
                    Some(newest) if test.latest_only => !matches(newest),
                    Some(&newest) => {
                        let older =
                            |&&i: &&usize| i > newest && cells[i].same_column(&cells[newest]);
                        !versions.iter().chain(self.history.iter().filter(older)).any(matches)
                    }
                };
                let tested = |&index: &usize| cells[index].is(&test.family, &test.qualifier);
                self.removed.extend((0..cells.len()).filter(tested).filter(|_| excludes));
                let failed_at = versions.first().filter(|_| ruling.rejects_row && test.latest_only);
                shown.iter().copied().filter(|i| failed_at.is_none_or(|at| i < at)).collect()
            }
            Filter::DependentColumn { family, qualifier, drop, comparison } => {
                let counts =
                    |c: &PlainCell| comparison.as_ref().is_none_or(|t| t.matches(&c.value));
                let versions = such(&|cell| cell.is(family, qualifier) && counts(cell));
                let shares =
                    |i: usize| versions.iter().any(|&v| cells[v].timestamp == cells[i].timestamp);
                self.removed.extend((0..cells.len()).filter(|&index| !shares(index)));
                such(&|cell| !cell.is(family, qualifier) || (counts(cell) && !*drop))
            }
            _ => shown.to_vec(),
        };
        ruling.passed.extend(passed.into_iter().map(|index| (index, None)));
        ruling
    }

    fn combine(&mut self, filter: &mut Filter, shown: &[usize], reverse: bool) -> Ruling {
        let mut ruling = Ruling::default();
        let removed = self.removed.clone();
        let stops = matches!(filter, Filter::While(_));
        match filter {
            Filter::And(list) => {
                ruling.passed.extend(shown.iter().map(|&index| (index, None)));
                for filter in list {
                    let own =
                        self.judge(filter, &Vec::from_iter(ruling.passed.keys().copied()), reverse);
                    let both = own.passed.iter().map(|(&i, form)| (i, form.or(ruling.passed[&i])));
                    ruling.passed = both.collect();
                    ruling.inner.push(Some(own));
                }
            }
            Filter::Or(list) => {
                for filter in list {
                    let own = passes_key(filter, self.key, reverse)
                        .then(|| self.judge(filter, shown, reverse));
                    for (&index, form) in own.iter().flat_map(|own| &own.passed) {
                        let entry = ruling.passed.entry(index).or_default();
                        *entry = form.or(*entry);
                    }
                    ruling.inner.push(own);
                }
            }
            _ => {
                let wrapped = &mut inner(filter)[0];
                let mut own = self.judge(wrapped, shown, reverse);
                let failure = shown.iter().position(|index| !own.passed.contains_key(index));
                if let Some(last) = failure.filter(|_| stops) {
                    own = self.judge(wrapped, &shown[..=last], reverse);
                }
                self.removed = removed;
                ruling.saw_failure = failure.is_some();
                ruling.passed = own.passed.clone();
                ruling.inner.push(Some(own));
            }
        }
        ruling
    }
}

fn pairs<'a>(
    filter: &'a mut Filter,
    ruling: &'a mut Ruling,
) -> impl Iterator<Item = (&'a mut Filter, &'a mut Ruling)> {
    inner(filter).iter_mut().zip(&mut ruling.inner).filter_map(|(f, r)| Some((f, r.as_mut()?)))
}

fn accepts(filter: &mut Filter, ruling: &mut Ruling) -> bool {
    match filter {
        Filter::Page(rows) => *rows -= 1,
        Filter::Skip(_) => ruling.rejects_row = ruling.saw_failure,
        Filter::Or(_) => return pairs(filter, ruling).any(|(f, r)| accepts(f, r)),
        Filter::And(_) | Filter::While(_) => {
            let accepted = pairs(filter, ruling).all(|(f, r)| accepts(f, r));
            ruling.rejects_row = !accepted;
        }
        _ => {}
    }
    !ruling.rejects_row
}

fn end_failed_whiles(filter: &mut Filter, ruling: &mut Ruling) {
    pairs(filter, ruling).for_each(|(filter, ruling)| end_failed_whiles(filter, ruling));
    if matches!(filter, Filter::While(_)) && (ruling.saw_failure || ruling.rejects_row) {
        *filter = Filter::FilterAll;
    }
}

/// What a read of `versions` versions returns of a row that has these cells.
pub fn apply(
    filter: &mut Filter,
    key: &[u8],
    cells: &[PlainCell],
    versions: usize,
    reverse: bool,
) -> Vec<PlainCell> {
    if cells.is_empty() || !passes_key(filter, key, reverse) {
        return Vec::new();
    }
    let mut row = Row { key, cells, history: Vec::new(), removed: BTreeSet::new() };
    let timely = (0..cells.len()).filter(|&index| allows_time(filter, cells[index].timestamp));
    let mut asked = BTreeSet::from_iter(row.newest(0..cells.len(), versions));
    for time in time_filters(filter) {
        let passing = timely.clone().filter(|&index| allows_time(time, cells[index].timestamp));
        asked.extend(row.newest(passing, versions));
    }
    row.history = timely.filter(|index| !asked.contains(index)).collect();

    let mut ruling = row.judge(filter, &Vec::from_iter(asked), reverse);
    let mut kept = row.newest(ruling.passed.keys().copied(), versions);
    kept.retain(|index| !row.removed.contains(index));
    if !kept.is_empty() && !accepts(filter, &mut ruling) {
        kept.clear();
    }
    end_failed_whiles(filter, &mut ruling);
    let result = kept.into_iter().map(|index| {
        let value = match ruling.passed[&index] {
            None => cells[index].value.clone(),
            Some(false) => Vec::new(),
            Some(true) => (cells[index].value.len() as u32).to_be_bytes().to_vec(),
        };
        PlainCell { value, ..cells[index].clone() }
    });
    result.collect()
}
