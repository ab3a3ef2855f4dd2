//! Workbooks, Parquet and nested JSON.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::networks::{READINGS, STATIONS, with_network};

const CLEAN: &str = "station,time,pm10\n007,2024-01-01 23:00,1.125\n007,2024-01-02 00:00,-0.4\n007,2024-01-02 01:00,30\n";

fn workbook(rows: &[&str], more: &str, styles: &str) -> Vec<u8> {
    sheets(&[("S", "visible", sheet_data(rows) + more)], styles)
}

/// Cells are text, `=number` or `@serial date`.
fn sheet_data(rows: &[&str]) -> String {
    let cell = |text: &str| match text.split_at_checked(1) {
        Some(("=", number)) => format!("<c><v>{number}</v></c>"),
        Some(("@", serial)) => format!(r#"<c s="1"><v>{serial}</v></c>"#),
        _ => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    let row = |row: &&str| {
        format!(
            "<row>{}</row>",
            row.split('|').map(cell).collect::<String>()
        )
    };
    rows.iter().map(row).collect()
}

/// Each sheet has a name, a state and its data, and claims the largest range.
fn sheets(sheets: &[(&str, &str, String)], styles: &str) -> Vec<u8> {
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: usize, kind: &str, target: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{kinds}/{kind}" Target="{target}"/>"#)
    };
    let (mut parts, mut links, mut list) = (Vec::new(), String::new(), String::new());
    for (id, (name, state, data)) in (1..).zip(sheets) {
        let path = format!("worksheets/sheet{id}.xml");
        links += &link(id, "worksheet", &path);
        list += &format!(r#"<sheet name="{name}" state="{state}" sheetId="{id}" r:id="r{id}"/>"#);
        parts.push((
            format!("xl/{path}"),
            format!(r#"<worksheet><dimension ref="A1:XFD1048576"/><sheetData>{data}</sheetData></worksheet>"#),
        ));
    }
    let related = |links| format!("<Relationships>{links}</Relationships>");
    parts.extend([
        ("_rels/.rels".into(), related(link(0, "officeDocument", "xl/workbook.xml"))),
        ("xl/_rels/workbook.xml.rels".into(), related(links)),
        ("xl/workbook.xml".into(), format!(r#"<workbook xmlns:r="{kinds}"><sheets>{list}</sheets></workbook>"#)),
        ("xl/styles.xml".into(), format!(r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/>{styles}</cellXfs></styleSheet>"#)),
    ]);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[tokio::test]
async fn every_container_equals_the_csv_file() {
    let app = with_network("+01:00").await;
    app.post_csv(READINGS, CLEAN).await.ok();
    let stamped = [
        "Report",
        "",
        "Site|Time|PM10",
        "007|@45292.958333333|=1.125",
        "007|@45293|-0,4",
        "007|@45293.04166663|=30",
    ];
    let split = [
        "station|date|time|pm10",
        "007|@45292|@0.958333333|=1.125",
        "007|@45293|@0|=-0.4",
        "007|@45293|@0.041666667|=30",
    ];
    let files = [
        workbook(&stamped, "", ""),
        workbook(&split, "", ""),
        include_bytes!("../fixtures/snappy.parquet").to_vec(),
        include_bytes!("../fixtures/zstd.parquet").to_vec(),
        include_bytes!("../fixtures/gzip.parquet").to_vec(),
    ];
    for (number, file) in files.into_iter().enumerate() {
        let reply = app.post_csv(READINGS, file).await.ok();
        assert_eq!(reply["unchanged"], 3, "file {number}: {reply}");
    }
}

#[tokio::test]
async fn a_workbooks_numbers_say_nothing_of_its_text() {
    let app = with_network("+01:00").await;
    let file = |first, second| workbook(&["station|time|pm10", first, second], "", "");
    let mixed = file("007|2024-01-01|=1.234", "007|2024-01-02|2,5");
    app.post_csv(READINGS, mixed).await.ok();
    assert_eq!(app.get(READINGS).await.ok()["rows"][0]["value"], 1.234);
    let open = file("007|2024-01-01|=2.5", "007|2024-01-02|1,234");
    app.post_csv(READINGS, open)
        .await
        .refused(422, "set decimal=");
}

#[tokio::test]
async fn no_sheet_or_nested_column_is_left_out_silently() {
    let app = with_network("+01:00").await;
    let day = |row| sheet_data(&["station|time|pm10", row]);
    let all = [
        ("Blank", "visible", String::new()),
        ("Old", "hidden", day("A|2023-01-01|=1")),
        ("May", "visible", day("A|2024-05-01|=2")),
        ("June", "visible", day("A|2024-06-01|=3")),
        (
            "Sites",
            "visible",
            sheet_data(&["station|lon|lat", "Z|=8|=50"]),
        ),
    ];
    let file = sheets(&all, "");
    for (query, cause) in [
        ("", "several sheets"),
        ("?sheet=Blank", "no sheet named"),
        ("?sheet=July", "July"),
    ] {
        let reply = app
            .post_csv(&format!("{READINGS}{query}"), file.clone())
            .await;
        assert!(
            ["sheet=", "May", "June"]
                .iter()
                .all(|word| reply.text.contains(word)),
            "{}",
            reply.text
        );
        reply.refused(422, cause);
    }
    let parquet = include_bytes!("../fixtures/zstd.parquet").to_vec();
    for (query, file, from, unread) in [
        ("?sheet=june", file.clone(), "2024-06-01", "May"),
        ("?sheet=Old", file.clone(), "2023-01-01", "June"),
        ("", sheets(&all[..3], ""), "2024-05-01", "Old"),
        ("", parquet, "2024-01-01", "tags"),
    ] {
        let reply = app.post_csv(&format!("{READINGS}{query}"), file).await.ok();
        assert!(reply["from"].as_str().unwrap().starts_with(from), "{reply}");
        let notes = reply["notes"].to_string();
        assert!(
            notes.contains(unread) && !notes.contains("Blank"),
            "{notes}"
        );
    }
    let reply = app
        .post_csv(&format!("{STATIONS}?sheet=Sites"), file)
        .await
        .ok();
    assert_eq!(reply["inserted"], 1);
    assert!(reply["notes"].to_string().contains("June"), "{reply}");
}

#[tokio::test]
async fn nested_rows_are_found_in_an_envelope() {
    let app = with_network("+01:00").await;
    app.post_csv(READINGS, CLEAN).await.ok();
    let path =
        format!("{READINGS}?station=007&duration=1h&columns=time:when.from.iso,pm10:dust.mean");
    let row =
        r#"{"when": {"from": {"iso": "2024-01-02T00:00Z"}}, "dust": {"mean": 30}, "tags": ["a"]}"#;
    let whole =
        format!(r#"{{"page": 1, "meta": {{"data": []}}, "results": [{row}], "more": false}}"#);
    assert_eq!(app.post_csv(&path, whole).await.ok()["unchanged"], 1);
    for end in ["", r#", "data": []}"#] {
        let reply = app.post_csv(&path, format!(r#"{{"results": [{row}]{end}"#));
        reply.await.refused(422, "one array of rows");
    }
}

#[tokio::test]
async fn vast_or_damaged_containers_are_refused() {
    let app = with_network("+01:00").await;
    let rows = [
        "Report",
        "",
        "station|time|pm10",
        "A|@45292|=1",
        "A|soon|=1",
    ];
    let far = |cell| format!(r#"<row><c r="{cell}"><v>1</v></c></row>"#);
    let parquet = include_bytes!("../fixtures/zstd.parquet");
    let mut member = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    member
        .write_all(&b"A,2024-01-01,10\n".repeat(1 << 16))
        .unwrap();
    for (file, status, cause) in [
        (workbook(&rows, "", ""), 422, "line 5"),
        (workbook(&rows, &far("XFD9"), ""), 413, "16384 columns"),
        (workbook(&rows, &far("ZZ1000000"), ""), 413, "1000000 rows"),
        (
            workbook(&rows, "", &"<xf/>".repeat(1 << 20)),
            413,
            "expands",
        ),
        (workbook(&rows, "", "")[..300].to_vec(), 422, "xlsx"),
        (parquet[..parquet.len() / 2].to_vec(), 422, "Parquet"),
        (
            member.finish().unwrap().repeat(1025),
            413,
            "1024 MiB of text",
        ),
    ] {
        app.post_csv(READINGS, file).await.refused(status, cause);
    }
}

/// A Parquet file without rows, whose one column lies within groups that each hold the next.
fn nested_parquet(groups: usize, name_bytes: u8) -> Vec<u8> {
    let count = groups + 1;
    let list = [
        0xfc,
        count as u8 | 0x80,
        (count >> 7) as u8 | 0x80,
        (count >> 14) as u8,
    ];
    let footer = [
        b"\x15\x02\x19".as_slice(),
        &list,
        &[
            b"\x35\x00\x18".as_slice(),
            &[name_bytes],
            &vec![b'a'; name_bytes.into()],
            b"\x15\x02\x00",
        ]
        .concat()
        .repeat(groups),
        b"\x15\x02\x25\x00\x18\x01a\x00\x16\x00\x19\x0c\x00",
    ]
    .concat();
    let length = (footer.len() as u32).to_le_bytes();
    [b"PAR1\x15\0".as_slice(), &footer, &length, b"PAR1"].concat()
}

#[test]
fn deeply_nested_parquet_does_not_overflow_the_stack() {
    use hazefield::formats::source::Source;
    use hazefield::formats::table::{Dialect, Table};

    for (groups, name_bytes, cause) in [
        (4000, 1, "no column of text"),
        (4000, 100, "limit of 256 KiB"),
        (20_000, 1, "20000 fields, but the limit is 4000"),
    ] {
        let file = Source::Memory(nested_parquet(groups, name_bytes).into());
        let refusal = Table::open(file, Dialect::default()).err().unwrap();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}
