//! Readings in and out.

use std::io::Write;

use serde_json::{Value, json};

use crate::app::TestApp;
use crate::networks::{READINGS, with_network};

async fn upload(app: &TestApp, options: &str, rows: &str) -> Value {
    app.post_csv(&format!("{READINGS}?{options}"), rows.to_owned())
        .await
        .ok()
}

fn counts(reply: Value) -> [u64; 4] {
    ["inserted", "updated", "unchanged", "skipped"].map(|name| reply[name].as_u64().unwrap())
}

/// `time=value` for every row of every page.
async fn listed(app: &TestApp, query: &str) -> Vec<String> {
    let (mut rows, mut next) = (Vec::new(), Some(format!("{READINGS}?{query}")));
    while let Some(path) = next {
        let page = app.get(&path).await.ok();
        let cells = page["rows"].as_array().unwrap().iter();
        rows.extend(cells.map(|row| format!("{}={}", row["time"].as_str().unwrap(), row["value"])));
        next = page["next"].as_str().map(str::to_owned);
    }
    rows
}

fn hours(day: &str, hours: impl IntoIterator<Item = i32>, value: f64) -> String {
    hours
        .into_iter()
        .map(|hour| format!("A,{day} {hour:02}:00,{value}\n"))
        .collect()
}

#[tokio::test]
async fn uploads_count_what_they_change() {
    let app = with_network("+01:00").await;
    let first = "station,time,pm10\nA,2024-01-01,10\nA,2024-01-02,-0.4\nA,2024-01-03,-999\nA,2024-01-01,10\n";
    assert_eq!(
        counts(upload(&app, "dry_run=true", first).await),
        [2, 0, 0, 2]
    );
    assert_eq!(app.get("/v1/networks/n").await.ok()["variables"], json!([]));
    assert_eq!(counts(upload(&app, "", first).await), [2, 0, 0, 2]);
    assert_eq!(counts(upload(&app, "", first).await), [0, 0, 2, 2]);
    let revised = "station,time,pm10,status\nA,2024-01-01,11,verified\nA,2024-01-02,,\nA,2024-01-04,9,invalid\n";
    assert_eq!(counts(upload(&app, "", revised).await), [1, 1, 0, 1]);
    assert_eq!(counts(upload(&app, "", first).await), [0, 0, 1, 3]);
    assert_eq!(
        listed(&app, "step=day").await,
        ["2024-01-01=11.0", "2024-01-02=-0.4"]
    );
}

#[tokio::test]
async fn files_as_people_save_them_equal_the_clean_one() {
    let app = with_network("+01:00").await;
    let clean = "station,time,pm25\n007,2017-01-02,1.125\n007,2017-01-13,2.5\n";
    upload(&app, "", clean).await;
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(clean.as_bytes()).unwrap();
    let utf16 = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        "\u{feff}Report, 2017\r\n\r\nSTATION;Date;PM2,5 (µg/m³);\r\n007;02.01.2017;1,125;\r\n;;;\r\n007;13.01.2017;2,5;\r\n",
        "Site\tTime\tPM₂.₅\tNote\r007\t01/02/2017\t1.125\tfine\r007\t01/13/2017\t2.5\t",
        "station,date,time,pm25\n,,,ug/m3\n007,2 Jan 2017,00:00,1.125\n007,13 Jan 2017,00:00,2.5\n",
        "station,time,variable,value,unit\n007,2017-01-02,PM2.5,1.125,ug/m3\n007,2017-01-13,pm25,2.5,\n",
        r#"[{"station":"007","time":"2017-01-02","pm25":1.125},{"pm25":"2.5","time":"2017-01-13","station":"007"}]"#,
    ];
    for body in texts
        .map(Vec::from)
        .into_iter()
        .chain([utf16, gzip.finish().unwrap()])
    {
        let shown = String::from_utf8_lossy(&body).into_owned();
        assert_eq!(
            counts(app.post_csv(READINGS, body).await.ok()),
            [0, 0, 2, 0],
            "{shown}"
        );
    }
    let mapped = upload(
        &app,
        "station=007&date_order=dmy&columns=time:Tag,pm25:Staub",
        "Tag,Staub\n02/01/2017,1.125\n",
    );
    assert_eq!(counts(mapped.await), [0, 0, 1, 0]);
}

#[tokio::test]
async fn a_refused_upload_names_the_cause_and_stores_nothing() {
    let app = with_network("Europe/Madrid").await;
    for (row, cause) in [
        ("A,2006-09-31,41", "line 3: time \"2006-09-31\""),
        ("7,2006-09-02,41", "is it \"007\"?"),
        ("A,2006-09-02,4l", "not a number"),
        ("A,2006-09-02,1e300", "beyond"),
        ("A,2006-09-02,4,1", "4 cells"),
        ("A,2006-09-02", "2 cells"),
        ("A,2006-09-01,41", "lines 2 and 3"),
        ("A,01/02/2006,41", "date_order"),
        ("A,2006-09-02,\"1,234\"", "decimal="),
        ("A,2019-03-31 02:00,41", "clocks went forward"),
        (
            "A,2006-01-01 09:00,1\nA,2006-01-02 09:00,1\nA,2006-01-03 09:00,1",
            "set duration",
        ),
    ] {
        let body = format!("station,time,o3\r\nA,2006-09-01,40\r\n{row}\r\n");
        app.post_csv(READINGS, body).await.refused(422, cause);
    }
    app.post_csv(READINGS, r#"[{"station":"A","time":"2006-09-01","o3":1}"#)
        .await
        .refused(422, "closing bracket");
    app.post_csv(READINGS, "x".repeat(2 << 20))
        .await
        .refused(413, "row is longer");
    assert_eq!(listed(&app, "").await, [""; 0]);
}

#[tokio::test]
async fn daily_samples_are_not_taken_for_hours() {
    let app = with_network("+01:00").await;
    let file = |variable: &str, times: &[&str]| {
        let rows = times.iter().map(|time| format!("A,2024-03-{time},1\n"));
        format!("station,time,{variable}\n{}", String::from_iter(rows))
    };
    let two = ["01 09:00", "02 09:00"];
    for times in [two, ["01 09:00", "02 07:00"], ["01 09:00", "04 09:00"]] {
        let reply = app.post_csv(READINGS, file("pm10", &times)).await;
        reply.refused(422, "set duration");
    }
    for (options, variable, times, duration) in [
        // A logger's first push, and then corrections to its series.
        ("", "no2", &["01 08:00"][..], "PT1H"),
        ("", "no2", &two, "PT1H"),
        // A sampler's series settles later samples, even one at a time.
        ("duration=1d", "pm10", &two, "P1D"),
        ("", "pm10", &["03 09:00"], "P1D"),
        ("", "pm10", &["04 09:00", "05 09:10", "06 09:00"], "P1D"),
        // A logger that follows a history of calendar days.
        ("", "o3", &["01", "02"], "P1D"),
        ("", "o3", &["03 09:00"], "PT1H"),
    ] {
        let reply = upload(&app, options, &file(variable, times)).await;
        assert_eq!(
            reply["durations"],
            json!([duration]),
            "{variable} {times:?}"
        );
    }
    let off_schedule = app.post_csv(READINGS, file("pm10", &["08 15:00"])).await;
    off_schedule.refused(422, "set duration");
}

#[tokio::test]
async fn a_variable_keeps_its_first_unit() {
    let app = with_network("+00:00").await;
    upload(&app, "unit=ppb", "station,time,o3\nA,2024-01-01,40\n").await;
    upload(&app, "", "station,time,o3 (ppm)\nA,2024-01-02,0.5\n").await;
    let reply = upload(&app, "", "station,time,o3\nA,2024-01-03,7\n").await;
    assert_eq!(
        reply["notes"],
        json!(["o3 states no unit, and was taken to be in ppb"])
    );
    assert_eq!(
        listed(&app, "").await,
        ["2024-01-01=40.0", "2024-01-02=500.0", "2024-01-03=7.0"]
    );
    app.post_csv(READINGS, "station,time,co\nA,2024-01-01,1\n")
        .await
        .refused(422, "must state its unit");
    app.post_csv(READINGS, "station,time,pm10 (ppb)\nA,2024-01-01,1\n")
        .await
        .refused(422, "not a gas");
}

#[tokio::test]
async fn headings_and_a_row_of_units_are_heeded() {
    let app = with_network("+01:00").await;
    let reply = upload(
        &app,
        "",
        "station,time_utc,no2,wind,unit\n,,-,m/s,\nA,2024-01-01 10:00,1,2,ppb\n",
    )
    .await;
    assert_eq!(reply["units"], json!({"no2": "ppb", "wind": "m/s"}));
    assert_eq!(reply["from"], "2024-01-01T11:00:00+01:00");
    let reply = upload(&app, "unit=ppb", "station,time,nox\nA,2024-01-01,1\n").await;
    assert_eq!(reply["units"], json!({"nox": "ppb"}));
    let late_remark = format!(
        "station,time,o3,remark\n{}A,2024-01-02,1,serviced\n",
        "A,2024-01-01,1,\n".repeat(1500)
    );
    assert_eq!(
        counts(upload(&app, "", &late_remark).await),
        [2, 0, 0, 1499]
    );
}

#[tokio::test]
async fn hour_ending_stamps_stay_in_their_day() {
    let app = with_network("+01:00").await;
    let rows = hours("2024-01-01", 1..24, 10.0) + &hours("2024-01-01", [24], 34.0);
    assert_eq!(
        upload(&app, "", &format!("station,time,no2\n{rows}")).await["stamps"],
        "end"
    );
    assert_eq!(listed(&app, "step=day").await, ["2024-01-01=11.0"]);
    assert_eq!(
        listed(&app, "from=2024-01-01T23:00+01:00").await,
        listed(&app, "from=2024-01-01T23:00%2B01:00").await
    );
    assert_eq!(
        listed(&app, "step=hour&from=2024-01-01T23:00").await,
        ["2024-01-01T23:00:00+01:00=34.0"]
    );
}

#[tokio::test]
async fn clock_changes_lose_no_hour_and_pages_no_row() {
    let app = with_network("America/Los_Angeles").await;
    let spring = hours("2019-03-10", (0..24).filter(|&hour| hour != 2), 5.0);
    let autumn = hours("2019-11-03", 0..2, 10.0)
        + &hours("2019-11-03", [1], 35.0)
        + &hours("2019-11-03", 2..24, 10.0);
    let rows = spring + &autumn;
    assert_eq!(
        counts(upload(&app, "", &format!("station,time,no2\n{rows}")).await),
        [48, 0, 0, 0]
    );
    let newest_first = rows.lines().rev().collect::<Vec<_>>().join("\n");
    assert_eq!(
        counts(upload(&app, "", &format!("station,time,no2\n{newest_first}")).await),
        [0, 0, 48, 0]
    );
    assert_eq!(
        listed(&app, "step=day&limit=1").await,
        ["2019-03-10=5.0", "2019-11-03=11.0"]
    );
    upload(&app, "", "station,time,no2\nB,2019-01-01 10:00,1\n").await;
    let all = listed(&app, "").await;
    assert_eq!(all.len(), 49);
    for query in ["limit=7", "limit=48", "step=hour&limit=5"] {
        assert_eq!(listed(&app, query).await, all, "{query}");
    }
}

#[tokio::test]
async fn concurrent_uploads_insert_each_reading_once() {
    let app = with_network("+00:00").await;
    // Every minute of 40 days: more than one batch.
    let minute = |n: i64| {
        format!(
            "A,{},{}\n",
            jiff::Timestamp::from_second(n * 60).unwrap(),
            n % 60
        )
    };
    let rows = format!(
        "station,time,no2\n{}",
        (0..57_600).map(minute).collect::<String>()
    );
    let replies = futures_util::future::join_all([(); 3].map(|()| upload(&app, "", &rows))).await;
    let mut outcomes: Vec<_> = replies.into_iter().map(counts).collect();
    outcomes.sort();
    assert_eq!(
        outcomes,
        [[0, 0, 57_600, 0], [0, 0, 57_600, 0], [57_600, 0, 0, 0]]
    );
    assert_eq!(
        listed(&app, "step=day&from=1970-02-09").await,
        ["1970-02-09=29.5"]
    );
}
