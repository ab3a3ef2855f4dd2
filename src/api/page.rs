//! The web page's files, which the build script bundles, and the policy they are served under.

use std::sync::Arc;

use axum::Router;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;

use super::AppState;
use super::cache::Representation;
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
        let finished = Arc::new(asset.representation(&policy));
        let handler = move || async move { finished.reply() };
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
    fn representation(&self, policy: &str) -> Representation {
        let headers = [
            (header::CONTENT_TYPE, self.content_type),
            (header::CONTENT_SECURITY_POLICY, policy),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            // Tile servers ask for a referrer. They get the origin alone.
            (header::REFERRER_POLICY, "strict-origin"),
        ];
        let headers = headers.into_response().into_parts().0.headers;
        Representation::embedded(headers, self.plain, self.gzipped)
    }
}
