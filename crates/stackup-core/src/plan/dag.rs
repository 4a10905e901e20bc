//! A finished plan, and operations on its graph.

use std::collections::BTreeMap;
use std::path::PathBuf;

use petgraph::graph::{DiGraph, NodeIndex};

use super::package::Package;
use super::render::Renderer;
use super::request::ResolveContext;
use super::values::BuildPaths;
use crate::Problem;

/// A DAG whose edges point from a package to its dependencies. A dependency always has a lower
/// index than its dependents.
#[derive(Clone)]
pub struct Plan<'a> {
    pub graph: DiGraph<Package<'a>, ()>,
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<String>,
    pub(super) context: ResolveContext<'a>,
    /// Set once build tools have been dropped.
    pub(super) original: Option<OriginalGraph<'a>>,
}

/// The graph before any build tools were dropped. Identities are computed from this one.
#[derive(Clone)]
pub(super) struct OriginalGraph<'a> {
    pub graph: DiGraph<Package<'a>, ()>,
    /// For each package that is still in the plan, its index in `graph`.
    pub indices: Vec<NodeIndex>,
}

#[derive(Debug, Clone)]
pub struct Skipped {
    pub name: String,
    pub reason: String,
}

impl<'a> Plan<'a> {
    pub fn packages(&self) -> impl Iterator<Item = (NodeIndex, &Package<'a>)> {
        self.graph.node_indices().map(|index| (index, &self.graph[index]))
    }

    /// Creates a renderer that uses real paths. `installed` returns each dependency's prefix and
    /// exports.
    pub fn renderer<'p>(
        &'p self,
        index: NodeIndex,
        places: &BuildPaths<'_>,
        installed: &dyn Fn(NodeIndex) -> (PathBuf, BTreeMap<String, String>),
    ) -> Result<Renderer<'p>, Problem> {
        Renderer::new(self.context, &self.graph, &self.graph[index], places, installed)
    }

    /// Removes the build-only edges for which `is_spare(package, dependency)` is true, and the
    /// packages that are then no longer needed. Returns the previous index of each remaining
    /// package.
    pub fn drop_build_tools(
        &mut self,
        is_spare: impl Fn(NodeIndex, NodeIndex) -> bool,
    ) -> Vec<NodeIndex> {
        let mut retained: Vec<bool> = self
            .graph
            .node_indices()
            .map(|index| {
                let is_top = self
                    .graph
                    .neighbors_directed(index, petgraph::Direction::Incoming)
                    .next()
                    .is_none();
                let package = &self.graph[index];
                is_top || package.request.is_some() || package.affected
            })
            .collect();
        let mut trimmed = self.graph.clone();
        for index in trimmed.node_indices().rev() {
            trimmed[index].deps.retain(|edge| !(edge.build_only && is_spare(index, edge.to)));
            if retained[index.index()] {
                for edge in &trimmed[index].deps {
                    retained[edge.to.index()] = true;
                }
            }
        }
        let before = std::mem::replace(&mut self.graph, subgraph(&trimmed, &retained));
        let earlier: Vec<_> =
            before.node_indices().filter(|index| retained[index.index()]).collect();
        self.original = Some(match self.original.take() {
            Some(OriginalGraph { graph, indices }) => OriginalGraph {
                graph,
                indices: earlier.iter().map(|index| indices[index.index()]).collect(),
            },
            None => OriginalGraph { graph: before, indices: earlier.clone() },
        });
        earlier
    }

    /// Whether the plan still has every build tool of a package. See
    /// [`drop_build_tools`](Self::drop_build_tools).
    pub fn has_build_tools(&self, index: NodeIndex) -> bool {
        self.original.as_ref().is_none_or(|original| {
            let before = &original.graph[original.indices[index.index()]];
            before.deps.len() == self.graph[index].deps.len()
        })
    }

    /// For each package, the CPU seconds of the longest chain from it through its dependents. Only
    /// packages for which `to_build` is true count.
    pub fn chain_lengths(&self, to_build: impl Fn(NodeIndex) -> bool) -> Vec<u64> {
        let mut lengths = vec![0; self.graph.node_count()];
        for index in self.graph.node_indices().rev() {
            let dependents = self.graph.neighbors_directed(index, petgraph::Direction::Incoming);
            let above = dependents.map(|dependent| lengths[dependent.index()]).max().unwrap_or(0);
            let own = self.graph[index].recipe.expected_cpu_seconds();
            lengths[index.index()] = above + if to_build(index) { u64::from(own) } else { 0 };
        }
        lengths
    }
}

/// Copies the packages that `stays` marks. Their dependencies must be marked too.
pub(super) fn subgraph<'a>(
    whole: &DiGraph<Package<'a>, ()>,
    retained: &[bool],
) -> DiGraph<Package<'a>, ()> {
    let (mut graph, mut moved) = (DiGraph::new(), vec![NodeIndex::end(); retained.len()]);
    for index in whole.node_indices().filter(|index| retained[index.index()]) {
        let mut package = whole[index].clone();
        package.deps.iter_mut().for_each(|edge| edge.to = moved[edge.to.index()]);
        moved[index.index()] = add_linked(&mut graph, package);
    }
    graph
}

pub(super) fn add_linked<'a>(
    graph: &mut DiGraph<Package<'a>, ()>,
    package: Package<'a>,
) -> NodeIndex {
    let targets: Vec<_> = package.deps.iter().map(|edge| edge.to).collect();
    let index = graph.add_node(package);
    for to in targets {
        graph.add_edge(index, to, ());
    }
    index
}
