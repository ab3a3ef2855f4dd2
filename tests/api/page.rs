//! How the web page's files are served.

use std::io::Read;

use flate2::read::GzDecoder;
use reqwest::Method;

use crate::app::{Reply, TestApp};

const ASSETS: [(&str, &str); 5] = [
    ("/", "text/html"),
    ("/assets/app.js", "text/javascript"),
    ("/assets/app.css", "text/css"),
    ("/assets/icon.svg", "image/svg+xml"),
    ("/assets/countries.json", "application/json"),
];

fn header<'a>(reply: &'a Reply, name: &str) -> &'a str {
    reply.headers[name].to_str().unwrap()
}

#[tokio::test]
async fn assets_need_no_key_and_are_small_compressed_and_revalidated() {
    let app = TestApp::builder().without_worker().start().await;
    let stranger = app.anonymous();
    let mut total = 0;
    for (path, content_type) in ASSETS {
        let with = |name, value| stranger.request(Method::GET, path).header(name, value);
        let plain = Reply::to(with("accept-encoding", "gzip;q=0")).await;
        assert_eq!(plain.status, 200);
        assert!(header(&plain, "content-type").starts_with(content_type));
        assert_eq!(header(&plain, "x-content-type-options"), "nosniff");
        let policy = header(&plain, "content-security-policy");
        assert!(policy.starts_with("default-src 'none'"));
        assert!(!policy.contains("unsafe") && !policy.contains("http"));

        let packed = with("accept-encoding", "br, gzip").send().await.unwrap();
        assert_eq!(packed.headers()["content-encoding"], "gzip");
        let packed = packed.bytes().await.unwrap();
        total += packed.len();
        let mut text = String::new();
        GzDecoder::new(&packed[..])
            .read_to_string(&mut text)
            .unwrap();
        assert!(text == plain.text, "{path} differs when compressed");

        let again = Reply::to(with("if-none-match", header(&plain, "etag"))).await;
        assert_eq!((again.status, again.text.as_str()), (304, ""));
    }
    assert!(total < 500_000, "the assets take {total} bytes");
    assert!(stranger.get("/v1/basemap").await.ok()["url"].is_null());
}

#[tokio::test]
async fn a_base_map_opens_the_policy_to_its_images_only() {
    const URL: &str = "https://{s}.tiles.example/{z}/{x}/{y}.png";
    let app = TestApp::builder()
        .settings(|settings| settings.page.base_map_url = Some(URL.to_owned().try_into().unwrap()))
        .without_worker()
        .start()
        .await;
    let page = app.get("/").await;
    let policy = header(&page, "content-security-policy");
    assert!(policy.contains("img-src 'self' data: https://*.tiles.example;"));
    assert_eq!(policy.matches("tiles.example").count(), 1);
    assert_eq!(app.anonymous().get("/v1/basemap").await.ok()["url"], URL);
}
