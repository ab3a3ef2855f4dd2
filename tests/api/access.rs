//! Walks every operation of the OpenAPI description as each kind of caller.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};

use crate::app::{Reply, TestApp};
use crate::fits::{fit, load_network, request};
use crate::keys::holder;

/// `open` is for everyone, `listing` shows each caller their own, and `public` is `read` unless the network is public.
/// The other classes are scopes. Deletions come last, since the walk with the right keys carries them out.
const CLASSES: &str = "
    open GET /metrics /healthz /readyz /v1/basemap /v1/indices /v1/standards
    listing GET /v1/networks /v1/fits /v1/live /v1/validations /v1/exceedances
    public GET NET NET/compliance NET/covariates NET/covariates/{name} NET/coverage NET/episodes NET/indices
    public GET NET/readings NET/readings/history NET/stations NET/uploads
    public GET FIT FIT/draws FIT/forecast FIT/map FIT/realisations/{number} FIT/tilejson FIT/tiles/{z}/{x}/{y}
    public GET LIVE LIVE/forecast LIVE/map LIVE/realisations/{number} LIVE/tilejson LIVE/tiles/{z}/{x}/{y}
    public POST FIT/map FIT/predict LIVE/map LIVE/predict
    public GET /v1/validations/{id} /v1/validations/{id}/predictions /v1/validations/{id}/scores
    public GET /v1/exceedances/{id} /v1/exceedances/{id}/map
    read GET /v1/exceedances/{id}/zones
    read GET /v1/simulations /v1/simulations/{id} /v1/simulations/{id}/readings /v1/simulations/{id}/stations
    read POST /v1/variograms
    write POST NET/covariates NET/invalidations NET/readings NET/stations
    compute POST /v1/fits /v1/validations /v1/exceedances /v1/simulations FIT/exposures LIVE/exposures
    compute PUT LIVE
    admin GET /v1/keys
    admin POST /v1/keys
    admin PUT NET
    compute DELETE /v1/simulations/{id} /v1/validations/{id} /v1/exceedances/{id} LIVE FIT
    write DELETE NET/covariates/{name} NET/uploads/{upload}
    admin DELETE /v1/keys/{id} NET";

const SCOPES: [&str; 3] = ["read", "write", "compute"];

#[derive(Debug)]
struct Operation {
    class: &'static str,
    method: Method,
    route: String,
}

fn operations() -> Vec<Operation> {
    let mut all = Vec::new();
    for line in CLASSES.trim().lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        all.extend(words[2..].iter().map(|route| {
            Operation {
                class: words[0],
                method: words[1].parse().unwrap(),
                route: route
                    .replace("NET", "/v1/networks/{network}")
                    .replace("FIT", "/v1/fits/{id}")
                    .replace("LIVE", "/v1/live/{name}"),
            }
        }));
    }
    all
}

/// The names of one thing of each kind.
struct Things {
    network: &'static str,
    live: &'static str,
    /// By collection.
    ids: Value,
}

const COLLECTIONS: [&str; 5] = ["fits", "validations", "exceedances", "simulations", "keys"];

impl Things {
    fn missing() -> Self {
        let ids = COLLECTIONS.map(|name| (name, uuid::Uuid::new_v4().to_string()));
        Self {
            network: "absent",
            live: "nothing",
            ids: Value::from_iter(ids),
        }
    }

    /// Also returns an admin of the network, who owns the simulation.
    async fn create(app: &TestApp) -> (Self, TestApp) {
        load_network(app).await;
        let surface = "lon,lat,height\n8,50,1\n9,50,2\n8,51,3\n9,51,4\n";
        app.post_csv("/v1/networks/n/covariates", surface)
            .await
            .ok();
        let owner = holder(app, &["admin"], Some("n")).await;
        let ids = json!({"fits": fit(app, json!({})).await.1["id"]});
        let mut things = Self {
            network: "n",
            live: "smog",
            ids,
        };
        for name in &COLLECTIONS[1..] {
            let route = format!("/v1/{name}");
            things.ids[name] = owner.post(&route, things.body(&route)).await.ok()["id"].take();
        }
        app.put("/v1/live/smog", things.body("/v1/live/{name}"))
            .await
            .ok();
        (things, owner)
    }

    fn body(&self, route: &str) -> Value {
        let network = self.network;
        match route {
            "/v1/fits" => request(json!({"network": network, "model": "idw"})),
            "/v1/live/{name}" => json!({"fit": self.body("/v1/fits")}),
            "/v1/variograms" => json!({"network": network, "pollutant": "pm10"}),
            "/v1/validations" => json!({"network": network, "pollutant": "pm10", "models": ["idw"],
                "scheme": {"kind": "leave_one_station_out"}}),
            "/v1/exceedances" => {
                json!({"fit": self.ids["fits"], "threshold": 28, "from": "2020-01-03",
                "to": "2020-01-04", "nx": 2, "ny": 2, "realisations": 10})
            }
            "/v1/simulations" => {
                json!({"model": "gp", "sites": 5, "bbox": [6, 47, 15, 55], "steps": 2,
                "parameters": {"intercept": 20, "variance": 4, "range_km": 200, "nugget": 0.5}})
            }
            "/v1/keys" => json!({"name": "more", "scopes": ["read"], "networks": [network]}),
            "/v1/networks/{network}" => json!({"time_zone": "+01:00", "public": true}),
            _ => json!({}),
        }
    }

    /// The status, and the body with the things' names taken out.
    async fn call(
        &self,
        caller: &TestApp,
        Operation { method, route, .. }: &Operation,
    ) -> (u16, String) {
        let collection = route.split('/').nth(2).unwrap_or_default();
        let name = if collection == "live" {
            self.live
        } else {
            "height"
        };
        let mut path = route
            .replace("{network}", self.network)
            .replace("{name}", name)
            .replace("{id}", self.ids[collection].as_str().unwrap_or_default());
        for number in ["{number}", "{upload}", "{z}", "{x}", "{y}"] {
            path = path.replace(number, "1");
        }
        let mut request = caller.request(method.clone(), &path);
        if [Method::POST, Method::PUT].contains(method) {
            request = request.json(&self.body(route));
        }
        let Reply {
            status, mut text, ..
        } = Reply::to(request).await;
        for name in [self.network, self.live] {
            text = text.replace(&format!("\\\"{name}"), "NAME");
        }
        for name in COLLECTIONS {
            text = text.replace(self.ids[name].as_str().unwrap(), "ID");
        }
        (status, text)
    }
}

#[test]
fn every_operation_is_classified_and_its_description_agrees() {
    let api = json!(hazefield::api::openapi());
    let mut described = BTreeSet::new();
    for (route, item) in api["paths"].as_object().unwrap() {
        let methods = item.as_object().unwrap().keys();
        described.extend(methods.map(|method| (method.to_uppercase(), route.clone())));
    }
    for Operation {
        class,
        method,
        route,
    } in operations()
    {
        let security = &api["paths"][&route][method.as_str().to_lowercase()]["security"];
        match class {
            "open" | "listing" | "public" => assert_eq!(security[0], json!({}), "{route}"),
            scope => assert_eq!(security, &json!([{"key": [scope]}]), "{method} {route}"),
        }
        assert!(described.remove(&(method.to_string(), route)));
    }
    assert!(described.is_empty(), "not classified: {described:?}");
}

#[tokio::test]
async fn every_operation_serves_only_the_right_callers() {
    let app = TestApp::start().await;
    let ((things, owner), missing) = (Things::create(&app).await, Things::missing());
    app.put("/v1/networks/other", json!({"time_zone": "+00:00"}))
        .await
        .ok();
    let (anonymous, stranger) = (
        app.anonymous(),
        holder(&app, &["admin"], Some("other")).await,
    );

    for is_public in [false, true] {
        let network = json!({"time_zone": "+01:00", "public": is_public});
        app.put("/v1/networks/n", network).await.ok();
        for operation in &operations() {
            let (class, route) = (operation.class, operation.route.as_str());
            let scope = match class {
                "public" | "listing" => "read",
                scope => scope,
            };
            let others: Vec<_> = SCOPES.into_iter().filter(|other| *other != scope).collect();
            let wrong_scope = holder(&app, &others, None).await;
            // Any key has its own simulations and keys.
            let is_own = route == "/v1/simulations"
                || (route == "/v1/keys" && operation.method == Method::GET);
            for (caller, refusal) in [(&anonymous, 401), (&wrong_scope, 403), (&stranger, 404)] {
                let reply @ (status, text) = &things.call(caller, operation).await;
                let context = format!("{operation:?}, public: {is_public}, {status}: {text}");
                match class {
                    "open" => assert_eq!(*status, 200, "{context}"),
                    "listing" => assert_eq!(
                        (*status, text.contains(":\"n\"")),
                        (200, is_public),
                        "{context}"
                    ),
                    "public" if is_public => assert!(is_let_in(*status), "{context}"),
                    _ if is_own && refusal == 404 => {
                        assert!(*status < 300 && !text.contains("\"ID\""), "{context}")
                    }
                    _ if is_public && refusal == 404 => {
                        assert!(matches!(status, 403 | 404), "{context}")
                    }
                    _ => {
                        assert_eq!(*status, refusal, "{context}");
                        assert_eq!(reply, &missing.call(caller, operation).await, "{context}");
                    }
                }
            }
        }
    }

    app.put("/v1/networks/n", json!({"time_zone": "+01:00"}))
        .await
        .ok();
    for operation in &operations() {
        let caller = match operation.class {
            _ if operation.route.starts_with("/v1/simulations/") => owner.clone(),
            "open" | "listing" | "public" => holder(&app, &["read"], Some("n")).await,
            scope => holder(&app, &[scope], Some("n")).await,
        };
        let (status, text) = things.call(&caller, operation).await;
        assert!(is_let_in(status), "{operation:?}, {status}: {text}");
        assert!(
            operation.class != "listing" || text.contains(":\"n\""),
            "{operation:?}: {text}"
        );
    }
}

/// The walk sends no parameters, so many handlers refuse it for reasons of their own.
fn is_let_in(status: u16) -> bool {
    matches!(status, 200..300 | 400 | 409 | 422)
}

#[tokio::test]
async fn another_networks_key_gets_no_zones_and_cannot_take_over_a_live_model() {
    let app = TestApp::start().await;
    let (things, owner) = Things::create(&app).await;
    app.put("/v1/networks/other", json!({"time_zone": "+00:00"}))
        .await
        .ok();
    let stranger = holder(&app, &["admin"], Some("other")).await;

    let definition = json!({"fit": request(json!({"network": "other"}))});
    let taken = stranger.put("/v1/live/smog", definition.clone()).await;
    taken.refused(403, "NETWORK.WORD");
    assert_eq!(
        stranger.put("/v1/live/free", definition).await.text,
        taken.text
    );
    let own = owner
        .put("/v1/live/n.daily", things.body("/v1/live/{name}"))
        .await;
    assert_eq!(own.status, 201, "{}", own.text);

    let simulation = format!(
        "/v1/simulations/{}",
        things.ids["simulations"].as_str().unwrap()
    );
    app.get(&simulation).await.ok();
    for colleague in [
        holder(&app, &["admin"], Some("n")).await,
        holder(&app, &SCOPES, None).await,
    ] {
        colleague
            .get(&simulation)
            .await
            .refused(404, "no simulation");
        assert_eq!(
            colleague.get("/v1/simulations").await.ok()["rows"],
            json!([])
        );
    }
    assert_eq!(
        owner.get("/v1/simulations").await.ok()["rows"][0]["id"],
        things.ids["simulations"]
    );

    app.put("/v1/networks/n", things.body("/v1/networks/{network}"))
        .await
        .ok();
    let job = format!(
        "/v1/exceedances/{}",
        things.ids["exceedances"].as_str().unwrap()
    );
    assert!(owner.wait_for(&job, "succeeded").await["zones"].is_array());
    assert!(stranger.get(&job).await.ok().get("zones").is_none());
}
