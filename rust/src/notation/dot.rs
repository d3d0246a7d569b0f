//! Writes trees for Graphviz.

use crate::Tree;
use crate::diversity::Marker;

const SHADED: &str = r##", style="rounded,filled", fillcolor="#ffd98e""##;

/// A Graphviz drawing, in which the nodes of `marker` are shaded.
pub fn dot(tree: &Tree, marker: Option<Marker>) -> String {
    let shaded =
        marker.map_or(0..0, |Marker { start, levels }| start..start.saturating_add(levels));
    let mut text =
        "digraph tree {\n  ordering=out;\n  node [shape=box, style=rounded];\n".to_owned();
    let mut ancestors = Vec::new();
    for (index, (node, depth)) in tree.with_depths().enumerate() {
        let label =
            node.to_string().replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
        let style = if shaded.contains(&depth) { SHADED } else { "" };
        text += &format!("  n{index} [label=\"{label}\"{style}];\n");
        ancestors.truncate(depth);
        if let Some(parent) = ancestors.last() {
            text += &format!("  n{parent} -> n{index};\n");
        }
        ancestors.push(index);
    }
    text + "}\n"
}
