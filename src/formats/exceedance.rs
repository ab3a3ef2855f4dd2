//! Gives the nested grids and figures of a stored exceedance result the flat names that a GIS needs.

use serde_json::{Map, Value};

use super::error::{FormatError, quoted, quoted_list};
use super::grids::{DIMENSIONLESS, Layer};

/// A grid as JSON: rows from south to north.
pub struct Named<'a> {
    pub name: String,
    pub unit: &'a str,
    pub rows: &'a Value,
}

impl<'a> Named<'a> {
    /// Marks become 0 and 1.
    pub fn layer(self) -> Layer<'a> {
        let number = |cell: &Value| {
            cell.as_f64()
                .or(cell.as_bool().map(f64::from))
                .unwrap_or(f64::NAN) as f32
        };
        Layer {
            name: self.name,
            unit: self.unit,
            values: items(self.rows).flat_map(items).map(number).collect(),
        }
    }
}

fn items(array: &Value) -> impl Iterator<Item = &Value> + Clone {
    array.as_array().into_iter().flatten()
}

/// The whole period, whose fields stand at the top, then its parts.
fn periods(report: &Value) -> impl Iterator<Item = &Value> + Clone {
    [report].into_iter().chain(items(&report["periods"]))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A period as `first/last`, and its grids. The whole period also has those of a standard's limits.
pub fn period_layers<'a>(
    result: &'a Value,
    period: &str,
) -> Result<(String, Vec<Named<'a>>), FormatError> {
    let maps = periods(result)
        .find(|maps| maps["period"] == period)
        .ok_or_else(|| {
            let choices = quoted_list(periods(result).map(|maps| text(&maps["period"])));
            FormatError::Invalid(format!(
                "period is {}, but must be one of {choices}",
                quoted(period)
            ))
        })?;
    let mut layers = Vec::new();
    let mut add = |prefix: &str, group: &'a Value, names: &[&str], unit: &'a str| {
        layers.extend(names.iter().map(|&name| Named {
            name: format!("{prefix}{name}"),
            unit,
            rows: &group[name],
        }));
    };
    let (summary, marks) = (
        ["mean", "sd", "median", "lower", "upper"],
        ["flagged", "in_region"],
    );
    let probabilities = [
        "p_at_least",
        "se_at_least",
        "p_every_step",
        "se_every_step",
        "p_mean_above",
        "se_mean_above",
    ];
    add("", maps, &probabilities, DIMENSIONLESS);
    add("", maps, &["expected_steps"], "steps");
    add("joint_", &maps["joint"], &marks, DIMENSIONLESS);
    add(
        "joint_at_least_",
        &maps["joint_at_least"],
        &marks,
        DIMENSIONLESS,
    );
    add(
        "period_mean_",
        &maps["period_mean"],
        &summary,
        text(&result["unit"]),
    );
    for group in items(&maps["percentiles"]) {
        let percentile = group["percentile"].as_f64().unwrap_or_default();
        add(
            &format!("percentile_{percentile}_"),
            group,
            &summary,
            text(&result["unit"]),
        );
    }
    for (limit, number) in items(&maps["standard"]["limits"]).zip(1..) {
        add(
            &format!("limit_{number}_"),
            limit,
            &["p_broken", "se"],
            DIMENSIONLESS,
        );
        add(
            &format!("limit_{number}_"),
            &limit["joint"],
            &marks,
            DIMENSIONLESS,
        );
    }
    Ok((
        format!("{}/{}", text(&maps["from"]), text(&maps["to"])),
        layers,
    ))
}

/// A zone's own figures and those of one period. The whole period also has those of a standard's limits.
pub fn zone_properties(zone: &Value, period: &str) -> Map<String, Value> {
    let mut flat = Map::new();
    flatten("", zone, &mut flat);
    // A part of the period has the same names as the whole, and replaces its figures.
    if let Some(figures) = periods(zone).find(|figures| figures["period"] == period) {
        flatten("", figures, &mut flat);
        for (limit, number) in items(&figures["limits"]).zip(1..) {
            flatten(&format!("limit_{number}_"), limit, &mut flat);
        }
    }
    flat
}

fn flatten(prefix: &str, object: &Value, flat: &mut Map<String, Value>) {
    for (name, value) in object.as_object().into_iter().flatten() {
        match value {
            Value::Array(_) | Value::Null => {}
            Value::Object(_) => flatten(&format!("{prefix}{name}_"), value, flat),
            _ => drop(flat.insert(format!("{prefix}{name}"), value.clone())),
        }
    }
}
