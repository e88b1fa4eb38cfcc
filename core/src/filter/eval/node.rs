//! A filter in the form that runs, and the state it carries from row to row.

use super::Keep;
use super::keys::{KeyTest, passing_ranges};
use super::versions::Times;
use crate::filter::value::bounded;
use crate::filter::{ColumnTest, Comparator, Comparison};
use crate::{CompareOp, Filter, RowRange};

pub(super) enum Node {
    Key(KeyTest),
    Page {
        rows_left: u64,
    },
    /// Passes every cell.
    Pass(Keep),
    Family(Comparison),
    /// Qualifiers in these normalised ranges.
    Qualifiers(Vec<RowRange>),
    Qualifier(Comparison),
    Value(Comparison),
    Time(Times),
    /// Cells up to the first with one of the sorted `qualifiers`, or with any.
    First {
        qualifiers: Option<Vec<Vec<u8>>>,
        found: bool,
    },
    Slice(Slice),
    ColumnTest {
        test: ColumnTest,
        exclude: bool,
        /// `None` until it has been shown the column.
        matched: Option<bool>,
    },
    ColumnValue {
        family: Vec<u8>,
        qualifier: Vec<u8>,
        comparison: Comparison,
    },
    Dependent {
        family: Vec<u8>,
        qualifier: Vec<u8>,
        drop: bool,
        comparison: Option<Comparison>,
        /// Newest first, as they are shown.
        timestamps: Vec<i64>,
    },
    And(Vec<Node>),
    Or {
        branches: Vec<Node>,
        /// The branches that passed this row's key. The others have no say in the row.
        reading: Vec<usize>,
    },
    Skip {
        inner: Box<Node>,
        failed: bool,
    },
    While {
        inner: Box<Node>,
        failed: bool,
        /// `failed` as of the last finished row.
        ended: bool,
    },
}

/// The columns numbered `start..end`, counting from the first at or above the qualifier `from`.
pub(super) struct Slice {
    pub start: u64,
    pub end: u64,
    pub from: Vec<u8>,
    pub counted: u64,
    pub last_column: u64,
}

fn slice(limit: u32, offset: u32, from: &[u8]) -> Node {
    let (start, end) = (u64::from(offset), u64::from(offset) + u64::from(limit));
    Node::Slice(Slice { start, end, from: from.to_vec(), counted: 0, last_column: 0 })
}

fn row_test(comparison: &Comparison) -> Node {
    let ranges = passing_ranges(comparison);
    Node::Key(ranges.map_or_else(|| KeyTest::Compare(comparison.clone()), KeyTest::Ranges))
}

impl Node {
    pub fn new(filter: &Filter, reverse: bool) -> Node {
        let node = |filter| Node::new(filter, reverse);
        let rows = |ranges| Node::Key(KeyTest::Ranges(RowRange::normalize(ranges)));
        let qualifiers = |ranges| Node::Qualifiers(RowRange::normalize(ranges));
        match filter {
            Filter::KeyOnly { length_as_value: true } => Node::Pass(Keep::Length),
            Filter::KeyOnly { length_as_value: false } => Node::Pass(Keep::Empty),
            Filter::FirstKeyOnly => Node::First { qualifiers: None, found: false },
            Filter::FirstKeyValueMatchingQualifiers(list) => {
                let mut sorted = list.clone();
                sorted.sort_unstable();
                Node::First { qualifiers: Some(sorted), found: false }
            }
            Filter::Prefix(prefix) => rows(vec![RowRange::prefix(prefix)]),
            Filter::InclusiveStop(key) => {
                let op = if reverse { CompareOp::GreaterOrEqual } else { CompareOp::LessOrEqual };
                row_test(&Comparison::new(op, Comparator::Binary(key.clone())))
            }
            Filter::Page(rows) => Node::Page { rows_left: *rows },
            Filter::Row(comparison) => row_test(comparison),
            Filter::FuzzyRow(keys) => Node::Key(KeyTest::Fuzzy(keys.clone())),
            Filter::MultiRowRange(ranges) => rows(ranges.clone()),
            Filter::RandomRow(chance) => Node::Key(KeyTest::Random(*chance)),
            Filter::FilterAll => rows(Vec::new()),
            Filter::Family(comparison) => Node::Family(comparison.clone()),
            Filter::Qualifier(comparison) => passing_ranges(comparison)
                .map_or_else(|| Node::Qualifier(comparison.clone()), Node::Qualifiers),
            Filter::Value(comparison) => Node::Value(comparison.clone()),
            Filter::ColumnPrefix(prefix) => qualifiers(vec![RowRange::prefix(prefix)]),
            Filter::MultipleColumnPrefix(list) if list.is_empty() => Node::Pass(Keep::Value),
            Filter::MultipleColumnPrefix(list) => {
                qualifiers(list.iter().map(|prefix| RowRange::prefix(prefix)).collect())
            }
            Filter::ColumnRange { min, min_inclusive, max, max_inclusive } => {
                qualifiers(vec![bounded(min, *min_inclusive, max, *max_inclusive)])
            }
            Filter::ColumnPagination { limit, offset } => slice(*limit, *offset, b""),
            Filter::ColumnPaginationFrom { limit, qualifier } => slice(*limit, 0, qualifier),
            Filter::ColumnCountGet(limit) => slice(*limit, 0, b""),
            Filter::Timestamps(list) => Node::Time(Times::listed(list)),
            Filter::TimeRange(range) => Node::Time(Times::Range(*range)),
            Filter::SingleColumnValue(test) | Filter::SingleColumnValueExclude(test) => {
                let exclude = matches!(filter, Filter::SingleColumnValueExclude(_));
                Node::ColumnTest { test: test.clone(), exclude, matched: None }
            }
            Filter::ColumnValue { family, qualifier, comparison } => Node::ColumnValue {
                family: family.clone(),
                qualifier: qualifier.clone(),
                comparison: comparison.clone(),
            },
            Filter::DependentColumn { family, qualifier, drop, comparison } => Node::Dependent {
                family: family.clone(),
                qualifier: qualifier.clone(),
                drop: *drop,
                comparison: comparison.clone(),
                timestamps: Vec::new(),
            },
            Filter::And(list) | Filter::Or(list) if list.is_empty() => Node::Pass(Keep::Value),
            Filter::And(list) => Node::And(list.iter().map(node).collect()),
            Filter::Or(list) => {
                Node::Or { branches: list.iter().map(node).collect(), reading: Vec::new() }
            }
            Filter::Skip(inner) => Node::Skip { inner: Box::new(node(inner)), failed: false },
            Filter::While(inner) => {
                Node::While { inner: Box::new(node(inner)), failed: false, ended: false }
            }
        }
    }

    pub fn children(&self) -> &[Node] {
        match self {
            Node::And(nodes) | Node::Or { branches: nodes, .. } => nodes,
            Node::Skip { inner, .. } | Node::While { inner, .. } => std::slice::from_ref(inner),
            _ => &[],
        }
    }

    pub fn children_mut(&mut self) -> &mut [Node] {
        match self {
            Node::And(nodes) | Node::Or { branches: nodes, .. } => nodes,
            Node::Skip { inner, .. } | Node::While { inner, .. } => std::slice::from_mut(inner),
            _ => &mut [],
        }
    }

    /// Whether `test` holds of this node or any inside it.
    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self) || self.children().iter().any(|child| child.any(test))
    }

    /// Makes lasting what happened in the row that has just finished.
    pub fn settle(&mut self) {
        if let Node::While { failed, ended, .. } = self {
            *ended = *failed;
        }
        self.children_mut().iter_mut().for_each(Node::settle);
    }

    pub fn is_done(&self) -> bool {
        match self {
            Node::Page { rows_left: 0 } | Node::While { ended: true, .. } => true,
            Node::Or { branches, .. } => branches.iter().all(Node::is_done),
            _ => self.children().iter().any(Node::is_done),
        }
    }

    /// `filter`, which this node was made from, with the node's lasting state written into it.
    pub fn remainder(&self, filter: &Filter) -> Filter {
        let pairs = self.children().iter().zip(filter.children());
        let list = pairs.map(|(node, filter)| node.remainder(filter));
        match (self, filter) {
            (Node::Page { rows_left }, _) => Filter::Page(*rows_left),
            (Node::While { ended: true, .. }, _) => Filter::Page(0),
            (Node::While { inner, .. }, Filter::While(f)) => {
                Filter::While(inner.remainder(f).into())
            }
            (Node::Skip { inner, .. }, Filter::Skip(f)) => Filter::Skip(inner.remainder(f).into()),
            (Node::And(_), _) => Filter::And(list.collect()),
            (Node::Or { .. }, _) => Filter::Or(list.collect()),
            _ => filter.clone(),
        }
    }
}
