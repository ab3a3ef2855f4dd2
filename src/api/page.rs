//! The web page's files, which the build script bundles, and the policy they are served under.

use axum::Router;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use sha2::{Digest, Sha256};

use super::AppState;
use crate::settings::PageSettings;

struct Asset {
    path: &'static str,
    content_type: &'static str,
    plain: &'static [u8],
    gzipped: &'static [u8],
}

macro_rules! asset {
    ($path:literal, $file:literal, $content_type:literal) => {
        Asset {
            path: $path,
            content_type: $content_type,
            plain: include_bytes!(concat!(env!("OUT_DIR"), "/web/dist/", $file)),
            gzipped: include_bytes!(concat!(env!("OUT_DIR"), "/web/dist/", $file, ".gz")),
        }
    };
}

static ASSETS: [Asset; 5] = [
    asset!("/", "index.html", "text/html; charset=utf-8"),
    asset!("/assets/app.js", "app.js", "text/javascript; charset=utf-8"),
    asset!("/assets/app.css", "app.css", "text/css; charset=utf-8"),
    asset!("/assets/icon.svg", "icon.svg", "image/svg+xml"),
    asset!(
        "/assets/countries.json",
        "countries.json",
        "application/json"
    ),
];

pub fn routes(settings: &PageSettings) -> Router<AppState> {
    let policy = content_security_policy(settings);
    ASSETS.iter().fold(Router::new(), |router, asset| {
        let (policy, tag) = (policy.clone(), asset.entity_tag());
        let handler = move |request: HeaderMap| async move { asset.reply(&request, &tag, &policy) };
        router.route(asset.path, get(handler))
    })
}

/// Allows no inline script or style, and no other host but for the base map's images.
fn content_security_policy(settings: &PageSettings) -> String {
    let tiles = settings.base_map_url.as_ref();
    let tiles = tiles.map_or(String::new(), |url| format!(" {}", url.origin()));
    format!(
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:{tiles}; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
    )
}

impl Asset {
    /// Weak, since both encodings share it.
    fn entity_tag(&self) -> String {
        let digest = Sha256::digest(self.gzipped);
        let start = digest.first_chunk().expect("a digest has 32 bytes");
        format!("W/\"{:x}\"", u128::from_be_bytes(*start))
    }

    fn reply(&self, request: &HeaderMap, tag: &str, policy: &str) -> Response {
        let headers = [
            (header::CONTENT_TYPE, self.content_type),
            (header::ETAG, tag),
            // Names stay the same across versions, so a browser must ask whether its copy is current.
            (header::CACHE_CONTROL, "no-cache"),
            (header::VARY, "accept-encoding"),
            (header::CONTENT_SECURITY_POLICY, policy),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            // Tile servers ask for a referrer. They get the origin alone.
            (header::REFERRER_POLICY, "strict-origin"),
        ];
        if listed(request, header::IF_NONE_MATCH).any(|known| known == tag) {
            (StatusCode::NOT_MODIFIED, headers).into_response()
        } else if listed(request, header::ACCEPT_ENCODING).any(accepts_gzip) {
            (headers, [(header::CONTENT_ENCODING, "gzip")], self.gzipped).into_response()
        } else {
            (headers, self.plain).into_response()
        }
    }
}

fn listed(headers: &HeaderMap, name: header::HeaderName) -> impl Iterator<Item = &str> {
    let lines = headers.get_all(name).into_iter();
    lines
        .filter_map(|line| line.to_str().ok())
        .flat_map(|line| line.split(',').map(str::trim))
}

fn accepts_gzip(item: &str) -> bool {
    let (coding, weight) = item.split_once(';').unwrap_or((item, "q=1"));
    let weight = weight.trim().trim_start_matches("q=").parse::<f32>();
    coding.trim().eq_ignore_ascii_case("gzip") && weight.is_ok_and(|weight| weight > 0.0)
}
