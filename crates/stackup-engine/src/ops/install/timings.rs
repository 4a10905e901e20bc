//! Records when each phase of each build ran, and renders the timeline as an HTML page.

use std::time::Instant;

use serde::Serialize;
use serde_json::json;
use stackup_core::plan::NodeIndex;
use stackup_core::template::Values;

use crate::error::Result;
use crate::events::{Event, Phase, Progress};
use crate::planner::install_plan::InstallPlan;

/// One phase of a build. The times are in seconds since the install began.
#[derive(Clone)]
struct Span {
    title: String,
    kind: SpanKind,
    start: f64,
    end: Option<f64>,
    /// The CPU time of its commands. `None` if stackup did the work itself.
    cpu: Option<f64>,
}

/// Decides the colour of a span's bar.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum SpanKind {
    Fetch,
    Unpack,
    Configure,
    Build,
    Check,
}

impl From<&Phase> for SpanKind {
    fn from(phase: &Phase) -> Self {
        match phase {
            Phase::Fetch => Self::Fetch,
            Phase::DownloadRocm
            | Phase::UnpackedRocmPackage { .. }
            | Phase::Unpack
            | Phase::Patch(_)
            | Phase::Restore
            | Phase::Relocate => Self::Unpack,
            Phase::Configure(_) => Self::Configure,
            Phase::Inspect | Phase::Probe(_) | Phase::Check(_) | Phase::Record | Phase::Push => {
                Self::Check
            }
            _ => Self::Build,
        }
    }
}

pub(crate) struct Timings {
    began: Instant,
    /// The spans of each package, in the order of the graph's indices.
    spans: Vec<Vec<Span>>,
}

impl Timings {
    pub fn new(plan: &InstallPlan<'_>) -> Self {
        Self { began: Instant::now(), spans: vec![Vec::new(); plan.resolved.graph.node_count()] }
    }

    pub fn record(&mut self, event: &Event<'_>) {
        let (index, next) = match event {
            Event::Progress(index, Progress::Phase(phase)) => {
                (index, Some((phase.to_string(), phase.into())))
            }
            Event::Progress(index, Progress::Fetching(source)) => {
                (index, Some((format!("fetching {source}"), SpanKind::Fetch)))
            }
            Event::Progress(index, Progress::Waiting(owner)) => {
                (index, Some((format!("waiting for {owner}"), SpanKind::Fetch)))
            }
            Event::Progress(index, Progress::Fetched) | Event::Ended(index, _) => (index, None),
            Event::Progress(index, Progress::CpuTime(time)) => {
                if let Some(span) = self.spans[index.index()].last_mut() {
                    *span.cpu.get_or_insert_default() += time.as_secs_f64();
                }
                return;
            }
            _ => return,
        };
        let now = self.began.elapsed().as_secs_f64();
        let spans = &mut self.spans[index.index()];
        if let Some(last) = spans.last_mut() {
            last.end.get_or_insert(now);
        }
        spans.extend(next.map(|(title, kind)| Span {
            title,
            kind,
            start: now,
            end: None,
            cpu: None,
        }));
    }

    fn end(&self, index: NodeIndex) -> Option<f64> {
        self.spans[index.index()].last()?.end
    }

    /// Returns the critical path, dependencies first. It consists of the package that finished
    /// last, its dependency that finished last, and so on.
    fn critical_path(&self, plan: &InstallPlan<'_>) -> Vec<NodeIndex> {
        let last_finished = |indices: &mut dyn Iterator<Item = NodeIndex>| {
            let ends = indices.filter_map(|index| Some((index, self.end(index)?)));
            ends.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
        };
        let last_dependency = |&index: &NodeIndex| {
            last_finished(&mut plan.package(index).deps.iter().map(|edge| edge.to))
        };
        let mut chain = Vec::from_iter(std::iter::successors(
            last_finished(&mut plan.resolved.graph.node_indices()),
            last_dependency,
        ));
        chain.reverse();
        chain
    }

    pub fn page(&self, plan: &InstallPlan<'_>, command: &str) -> Result<String> {
        let total = self.began.elapsed().as_secs_f64();
        let chain = self.critical_path(plan);
        let seconds = |time: f64| format!("{time:.0$} s", usize::from(time < 100.0));
        let percent = |time: f64| format!("{:.3}", 100.0 * time / total);
        let length = |span: &Span| span.end.unwrap_or(total) - span.start;
        let busy_time =
            |index: NodeIndex| self.spans[index.index()].iter().map(length).sum::<f64>();
        let start = |index: NodeIndex| {
            let spans = &self.spans[index.index()];
            spans
                .iter()
                .find(|span| span.kind != SpanKind::Fetch)
                .or(spans.first())
                .map(|span| span.start)
        };
        let mut rows = Vec::from_iter(
            plan.resolved.graph.node_indices().filter_map(|index| Some((start(index)?, index))),
        );
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let bar = |span: &Span| {
            let cpu = span.cpu.map(|cpu| format!(", {} of CPU", seconds(cpu))).unwrap_or_default();
            let title = format!("{}, {}{cpu}", span.title, seconds(length(span)));
            json!({
                "title": title,
                "kind": span.kind,
                "left": percent(span.start),
                "width": percent(length(span)),
            })
        };
        let row = |&(_, index): &(f64, NodeIndex)| {
            json!({
                "label": plan.package(index).label(),
                "time": seconds(busy_time(index)),
                "on_chain": chain.contains(&index),
                "bars": Vec::from_iter(self.spans[index.index()].iter().map(bar)),
            })
        };
        // `sum` would return -0.0 for an empty chain.
        let chain_time = chain.iter().fold(0.0, |sum, &index| sum + busy_time(index));
        let values = json!({
            "command": command,
            "total": seconds(total),
            "jobs": plan.limits.jobs,
            "chain": Vec::from_iter(chain.iter().map(|&index| plan.package(index).label())),
            "chain_time": seconds(chain_time),
            "ticks": Vec::from_iter((0..5).map(|fifth| seconds(total * f64::from(fifth) / 5.0))),
            "rows": Vec::from_iter(rows.iter().map(row)),
        });
        Ok(plan.inputs.templates.render("timings.html.tera", &Values::new(&values)?)?)
    }
}
