//! Agencies' exports and users' own sheets, as small made-up files in each one's shape.

use serde_json::{Value, json};

use crate::app::TestApp;
use crate::networks::{READINGS, with_network};

const STATIONS: &str = "/v1/networks/n/stations";

/// `station variable time duration value unit status` for every stored reading.
async fn stored(app: &TestApp, readings: &str) -> Vec<String> {
    let page = app.get(readings).await.ok();
    let fields = [
        "station", "variable", "time", "duration", "value", "unit", "status",
    ];
    let line = |row: &Value| {
        fields
            .map(|field| row[field].to_string().replace('"', ""))
            .join(" ")
    };
    let mut lines: Vec<_> = page["rows"].as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

fn hour_cells(cell: impl Fn(usize) -> String) -> String {
    (1..=24).map(cell).collect()
}

/// A source's name, the options, a file, and what a network in UTC stores of it.
const EXPORTS: &[(&str, &str, &str, &[&str])] = &[
    (
        "epa_aqs",
        "",
        "State Code,County Code,Site Num,Parameter Code,POC,Latitude,Longitude,Parameter Name,Sample Duration,Date Local,Units of Measure,Event Type,Observation Percent,Arithmetic Mean\n\
      6,1,7,88101,1,37,-121,PM2.5 - Local Conditions,24-HR BLK AVG,2021-07-04,Micrograms/cubic meter (LC),Included,100,50\n\
      6,1,7,88101,1,37,-121,PM2.5 - Local Conditions,24-HR BLK AVG,2021-07-04,Micrograms/cubic meter (LC),Excluded,100,7\n\
      6,1,7,88101,1,37,-121,PM2.5 - Local Conditions,1 HOUR,2021-07-04,Micrograms/cubic meter (LC),Included,100,50.04\n\
      6,1,7,42602,1,37,-121,Nitrogen dioxide (NO2),1 HOUR,2021-07-04,Parts per billion,None,96,12\n\
      6,1,7,42602,1,37,-121,Nitrogen dioxide (NO2),1 HOUR,2021-07-05,Parts per billion,None,8,90\n",
        &[
            "06-001-0007 no2 2021-07-04 P1D 12.0 ppb verified",
            "06-001-0007 no2 2021-07-05 P1D 90.0 ppb invalid",
            "06-001-0007 pm25 2021-07-04 P1D 50.0 µg/m³ verified",
        ],
    ),
    (
        "epa_daily",
        "",
        "Date,Source,Site ID,POC,Daily Mean PM10 Concentration,UNITS\n01/02/2020,AirNow,60010007,1,4.5,ug/m3 SC\n",
        &["060010007 pm10 2020-01-02 P1D 4.5 µg/m³ provisional"],
    ),
    (
        "airnow_embassy",
        "time_zone=Asia/Dhaka",
        "Site,Parameter,Date (LT),NowCast Conc.,Raw Conc.,Conc. Unit,Duration,QC Name\n\
      Dhaka,PM2.5 - Principal,2021-03-01 01:00 PM,70,60,UG/M3,1 Hr,Valid\nDhaka,PM2.5 - Principal,2021-03-01 02:00 PM,70,-999,UG/M3,1 Hr,Missing\n",
        &["Dhaka pm25 2021-03-01T06:00:00+00:00 PT1H 60.0 µg/m³ provisional"],
    ),
    (
        "airnow_tech",
        "",
        "Site,Site AQS,Param,POC,Duration,Date (UTC),Time (UTC),Date (LST),Time (LST),Value,Unit,QC Code\nCreek,370000001,O3,1,1 Hr,3/2/2021,5:00,3/2/2021,0:00,31,PPB,9\n",
        &["370000001 o3 2021-03-02T05:00:00+00:00 PT1H 31.0 ppb invalid"],
    ),
    (
        "openaq",
        "",
        "location_id,parameter,value,unit,datetimeUtc\n5,no,0.002,ppm,2023-07-01T12:00:00Z\n",
        &["5 no 2023-07-01T11:00:00+00:00 PT1H 0.002 ppm provisional"],
    ),
    (
        "openaq",
        "station=Q",
        r#"{"meta":{},"results":[{"value":3,"parameter":{"name":"pm25","units":"µg/m³"},"coordinates":null,
        "period":{"datetimeFrom":{"local":"2023-07-01T07:00:00-04:00"},"datetimeTo":{"local":"2023-07-01T08:00:00-04:00"}}}]}"#,
        &["Q pm25 2023-07-01T11:00:00+00:00 PT1H 3.0 µg/m³ provisional"],
    ),
    (
        "eea",
        "",
        "Samplingpoint,Pollutant,Start,End,Value,Unit,Validity,Verification\n\
      DE/SPO.DE_DEXX001_NO2_dataGroup1,8,2023-07-01 12:00,2023-07-01 13:00,20,ug.m-3,2,1\n\
      DE/SPO.DE_DEXX001_NO2_dataGroup1,8,2023-07-01 13:00,2023-07-01 14:00,21,ug.m-3,-1,1\n",
        &[
            "DEXX001 no2 2023-07-01T11:00:00+00:00 PT1H 20.0 µg/m³ verified",
            "DEXX001 no2 2023-07-01T12:00:00+00:00 PT1H 21.0 µg/m³ invalid",
        ],
    ),
    (
        "eea",
        "",
        "AirQualityStationEoICode,AirPollutant,Concentration,UnitOfMeasurement,DatetimeBegin,DatetimeEnd,Validity,Verification\n\
      ATXX001,PM10,8,µg/m3,2018-06-21 00:00:00 +01:00,2018-06-22 00:00:00 +01:00,1,3\n",
        &["ATXX001 pm10 2018-06-21 P1D 8.0 µg/m³ provisional"],
    ),
    (
        "uk_air",
        "",
        "All Data GMT hour ending\nSite Name,,East,,West,\nLatitude,,52,,53,\nLongitude,,1,,-3,\nDate,Time,Ozone,Status,Ozone,Status\n\
      2022-07-01,23:00:00,No data,V ugm-3,5,P ugm-3\n2022-07-01,24:00:00,4,V ugm-3,No data,\nEnd\n",
        &[
            "East o3 2022-07-01T23:00:00+00:00 PT1H 4.0 µg/m³ verified",
            "West o3 2022-07-01T22:00:00+00:00 PT1H 5.0 µg/m³ provisional",
        ],
    ),
    (
        "openair",
        "",
        "site,code,date,co,pm2.5,ws\nRoad,RD1,2019-06-01 03:00:00,0.3,NA,4\n",
        &[
            "RD1 co 2019-06-01T03:00:00+00:00 PT1H 0.3 mg/m³ provisional",
            "RD1 ws 2019-06-01T03:00:00+00:00 PT1H 4.0 m/s provisional",
        ],
    ),
    (
        "cnemc",
        "",
        "date,hour,type,9001A,9002A\n20200102,0,PM2.5,50,\n20200102,0,PM2.5_24h,40,41\n20200102,0,CO,,1.2\n",
        &[
            "9001A pm25 2020-01-01T15:00:00+00:00 PT1H 50.0 µg/m³ provisional",
            "9002A co 2020-01-01T15:00:00+00:00 PT1H 1.2 mg/m³ provisional",
        ],
    ),
    (
        "cpcb",
        "",
        "CENTRAL POLLUTION CONTROL BOARD,,,\nStation,Park,,\nParameter,\"PM2.5,SO2\",,\nFrom Date,To Date,PM2.5,SO2\n01-04-2022 06:00,01-04-2022 06:15,9.5,None\n",
        &["Park pm25 2022-04-01T00:30:00+00:00 PT15M 9.5 µg/m³ provisional"],
    ),
    (
        "uba",
        "",
        "Stationscode;Schadstoff;Art der Auswertung;Datum;Uhrzeit;Messwert;Einheit\n\
      DEXX002;Feinstaub (PM₁₀);Tagesmittel (1TMW);01.07.2022;-;14;µg/m³\nDEXX002;Ozon (O₃);Ein-Stunden-Mittelwert (1SMW);01.07.2022;'24:00';60;µg/m³\n\nQuelle: UBA\n",
        &[
            "DEXX002 o3 2022-07-01T21:00:00+00:00 PT1H 60.0 µg/m³ provisional",
            "DEXX002 pm10 2022-07-01 P1D 14.0 µg/m³ provisional",
        ],
    ),
    (
        "geodair",
        "",
        "\u{feff}Date de début;Date de fin;code site;Polluant;valeur;valeur brute;unité de mesure;validité\n2020/08/17 00:00:00;2020/08/17 23:59:59;FR99001;NO2;27.0;27.2;µg-m3;-1\n",
        &["FR99001 no2 2020-08-17 P1D 27.0 µg/m³ invalid"],
    ),
    (
        "gios",
        "",
        "Nr;1;2\nKod stacji;XxA;XxB\nWskaźnik;PM10;PM10\nCzas uśredniania;1g;1g\nJednostka;ug/m3;ug/m3\nKod stanowiska;XxA-PM10-1g;XxB-PM10-1g\n2020-07-01 02:00;21,347;\n",
        &["XxA pm10 2020-07-01T00:00:00+00:00 PT1H 21.347 µg/m³ verified"],
    ),
    (
        "madrid",
        "",
        "ESTACION;MAGNITUD;ANO;MES;D01;V01;D30;V30\n4;14;2021;02;00040;V;00000;N\n",
        &["4 o3 2021-02-01 P1D 40.0 µg/m³ provisional"],
    ),
    (
        "column_per_station",
        "variable=PM10&create_stations=true",
        "My sheet\nDate;North;South\n01/02/2017;1,5;\n01/13/2017;;2\n",
        &[
            "North pm10 2017-01-02 P1D 1.5 µg/m³ provisional",
            "South pm10 2017-01-13 P1D 2.0 µg/m³ provisional",
        ],
    ),
];

#[tokio::test]
async fn each_source_gives_its_readings() {
    let app = TestApp::start().await;
    for (at, (source, options, file, expected)) in EXPORTS.iter().enumerate() {
        let network = format!("/v1/networks/n{at}");
        app.put(&network, json!({"time_zone": "UTC"})).await.ok();
        let readings = format!("{network}/readings");
        let reply = app
            .post_csv(&format!("{readings}?{options}"), *file)
            .await
            .ok();
        assert_eq!(reply["source"], *source);
        let lines = stored(&app, &readings).await.into_iter();
        let lines: Vec<_> = lines
            .map(|line| line.replace("T00:00:00+00:00 P1D", " P1D"))
            .collect();
        assert_eq!(lines, *expected, "{source}");
    }
}

#[tokio::test]
async fn codes_saved_as_decimals_name_the_same_station_and_instrument() {
    let app = with_network("UTC").await;
    let file = EXPORTS[1].2;
    let resaved = file.replace("60010007,1,", "60010007.0,1.0,");
    assert_ne!(resaved, file);
    app.post_csv(READINGS, file).await.ok();
    assert_eq!(app.post_csv(READINGS, resaved).await.ok()["unchanged"], 1);
}

#[tokio::test]
async fn a_dry_run_reports_and_adds_no_station() {
    let app = with_network("-08:00").await;
    let (before, file) = (app.get(STATIONS).await.text, EXPORTS[0].2);
    let reply = app
        .post_csv(&format!("{READINGS}?dry_run=true"), file)
        .await
        .ok();
    assert_eq!(
        [
            &reply["new_stations"],
            &reply["inserted"],
            &reply["skipped"]
        ],
        [1, 3, 2]
    );
    assert_eq!(reply["skipped_because"].as_object().unwrap().len(), 2);
    assert_eq!(reply["columns"]["Site Num"], "station");
    assert_eq!(app.get(STATIONS).await.text, before);
    app.post_csv(READINGS, file).await.ok();
    let stations = app.get(&format!("{STATIONS}?format=csv")).await.text;
    assert!(stations.contains("06-001-0007,-121"), "{stations}");
}

#[tokio::test]
async fn a_station_list_places_the_stations_of_earlier_readings() {
    let app = with_network("+08:00").await;
    let reply = app
        .post_csv(READINGS, "date,hour,type,9001A\n20200102,0,NO2,50\n")
        .await
        .ok();
    assert!(reply["notes"].to_string().contains("no position"));
    let list = "监测点编码,监测点名称,城市,经度,纬度\n9001A,甲,乙,116.5,39.5\n9001A,丙,乙,116.5,39.5\n9002A,丁,乙,-,-\n";
    let reply = app.post_csv(STATIONS, list).await.ok();
    assert_eq!(
        [&reply["inserted"], &reply["updated"], &reply["skipped"]],
        [1, 1, 1]
    );
}

#[tokio::test]
async fn columns_of_hours_follow_the_clock_change() {
    let app = with_network("Europe/Madrid").await;
    let header = hour_cells(|hour| format!(";H{hour:02};V{hour:02}"));
    let cells = hour_cells(|hour| format!(";{hour:05};{}", if hour == 3 { "N" } else { "V" }));
    let file = format!("ESTACION;MAGNITUD;ANO;MES;DIA{header}\n4;8;2021;03;28{cells}\n");
    let reply = app.post_csv(READINGS, file).await.ok();
    assert_eq!(
        reply["skipped_because"],
        json!({"an hour that the clocks skipped": 1})
    );
    let lines = stored(&app, READINGS).await;
    assert_eq!(lines.len(), 23);
    assert!(lines[1].contains("T01:00:00+01:00 PT1H 2.0"), "{lines:?}");
    assert!(lines[2].contains("T03:00:00+02:00 PT1H 4.0"), "{lines:?}");

    for first in [0, 1] {
        let header = hour_cells(|hour| format!(",{}:00", hour - 1 + first));
        let file = format!(
            "site,date{header}\nA,2021-01-05{}\n",
            hour_cells(|hour| format!(",{hour}"))
        );
        app.post_csv(READINGS, file.clone())
            .await
            .refused(422, "set variable");
        let reply = app
            .post_csv(&format!("{READINGS}?variable=o3"), file)
            .await
            .ok();
        assert_eq!(reply["from"], "2021-01-05T00:00:00+01:00");
        assert_eq!(reply["unchanged"], 24 * first);
    }
}

#[tokio::test]
async fn a_heading_names_its_clock() {
    let app = with_network("UTC").await;
    let file = |heading| format!("station,{heading},no2\nA,2024-07-01 12:00,1\n");
    for (heading, options, hour) in [
        ("Time (CET)", "", 11),
        ("time_cest", "", 10),
        ("Time (UTC+3)", "", 9),
        ("Time [Europe/Paris]", "", 10),
        ("Time (local)", "", 12),
        ("Time (CST)", "time_zone=%2B08:00", 4),
    ] {
        let reply = app
            .post_csv(&format!("{READINGS}?{options}"), file(heading))
            .await
            .ok();
        assert_eq!(
            reply["from"],
            format!("2024-07-01T{hour:02}:00:00+00:00"),
            "{heading}"
        );
    }
    app.post_csv(READINGS, file("Time (CST)"))
        .await
        .refused(422, "time_zone");
}

#[tokio::test]
async fn samples_every_two_minutes_fill_clock_hours() {
    let app = with_network("UTC").await;
    let row = |minute: i32| {
        format!(
            "A,2024-01-01 {:02}:{:02}:23,{}\n",
            minute / 60,
            minute % 60,
            5
        )
    };
    let rows: String = (1..150).step_by(2).map(row).collect();
    app.post_csv(READINGS, format!("station,time,no2\n{rows}"))
        .await
        .ok();
    let means = app.get(&format!("{READINGS}?step=hour")).await.ok();
    let times: Vec<_> = means["rows"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| &row["time"])
        .collect();
    assert_eq!(
        times,
        ["2024-01-01T00:00:00+00:00", "2024-01-01T01:00:00+00:00"]
    );
}
