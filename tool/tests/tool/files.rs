//! Files as people and spreadsheets save them.

use crate::deployment::Deployment;

/// Each file is imported into an empty board, with its options, and must give the reply to `read`.
#[track_caller]
fn check_all(read: &str, cases: &[(&str, &[u8], &str)]) {
    let mut deployment = Deployment::server();
    for (options, file, expected) in cases {
        deployment.ok("FLUSHALL");
        deployment.ok("LB.CREATE game TZ Europe/Paris DAYSTART 04:00");
        let run = deployment.run_with_input(&format!("import game - {options}"), file);
        let reply = deployment.ok(read);
        assert!(
            run.code == Some(0) && reply.matches(expected),
            "{}: {reply} {run:?}",
            file.escape_ascii()
        );
    }
}

#[test]
fn reads_every_layout_alike() {
    let utf16 =
        "\u{feff}member\tscore\r\nZoë\t2.5\r\nbob\t1\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    let utf16 = Vec::from_iter(utf16);
    let files: [(&str, &[u8]); _] = [
        ("", "member,score\nZoë,2.5\nbob,1".as_bytes()),
        ("", "\u{feff}SCORE,Member\r\n2.5,\"Zoë\"\r\n1,\"bob\"\r\n".as_bytes()),
        ("", "member,score\rZoë,2.5\rbob,1\r".as_bytes()),
        ("", "sep=;\nPlayer ID;Points;Note\nZoë;2,5;\"a\nb\"\nbob;1\n".as_bytes()),
        (
            "",
            "Scores, August\n\n,,\n,member,score,\n, Zoë , 2.5 ,\n,,,\n\n,bob,1,\n,,\n".as_bytes(),
        ),
        ("", "name|member|score\nx|Zoë|+25e-1\ny|bob|1.00".as_bytes()),
        ("", &utf16),
        ("--encoding windows-1252", b"member,score\nZo\xeb,2.5\nbob,1"),
        ("--member-column who --score-column time", "who,time\nZoë,2.5\nbob,1".as_bytes()),
        ("--time-column none", "member,score,date\nZoë,2.5,soon\nbob,1,".as_bytes()),
    ];
    let expected = r"[[1, 'Zo\xc3\xab', '2.5'], [2, 'bob', '1']]";
    check_all("LB.TOP game 5", &files.map(|(options, file)| (options, file, expected)));
}

#[test]
fn reads_numbers_by_the_files_own_marks() {
    check_all(
        "LB.SCORE game ann",
        &[
            ("", b"member,score\nann,1.234", "'1.234'"),
            ("", b"member;score\nann;1,234", "'1.234'"),
            ("", b"member;score\nann;1.234\nbob;0,5", "'1234'"),
            ("", b"member;score\nann;1.234\nbob;0.5", "'1.234'"),
            ("", b"member;score\nann;1,234\nbob;1,234,567", "'1234'"),
            ("", b"member,score\nann,\"1,234\"\nbob,2.5", "'1234'"),
            ("", b"member,score\nann,\"-1,234.5\"", "'-1234.5'"),
            ("", b"member,score\nann,\"12,34,567\"", "'1234567'"),
            ("", b"member;score\nann;1'234.5", "'1234.5'"),
            ("", "member;score\nann;−1\u{a0}234,5".as_bytes(), "'-1234.5'"),
            ("", b"member;score\nann;(3,25)", "'-3.25'"),
            ("", b"member,score\nann,3.25-", "'-3.25'"),
            ("--decimal comma", b"member,score\nann,1.234", "'1234'"),
            ("--decimal point", b"member;score\nann;1,234", "'1234'"),
        ],
    );
}

#[test]
fn reads_times_as_dates_or_unix_numbers() {
    let times = [
        ("", "2024-08-22T02:00:00Z"),
        ("", "2024-08-22 07:30+05:30"),
        ("", "2024-08-22 02:00:00 UTC"),
        ("", "2024-08-22 04:00"),
        ("", "2024/08/22 04:00:00"),
        ("", "2024-08-22"),
        ("", "22.8.2024 04:00"),
        ("", "22 Aug 2024"),
        ("", "1724292000"),
        ("", "1724292000.000"),
        ("", "1724292000000"),
        ("", "1724292000000000"),
        ("", "1724292000000000000"),
        ("--tz -03:00", "2024-08-21 23:00"),
        ("--time-format %d/%m/%Y", "22/08/2024"),
        ("--time-format %m/%d/%y_%I%p --tz UTC", "8/22/24_2AM"),
    ];
    let files = times.map(|(options, time)| (options, format!("member,score,time\nann,1,{time}")));
    let expected = "[[1, 'ann', '1', '1724292000000']]";
    let cases = files.each_ref().map(|(options, file)| (*options, file.as_bytes(), expected));
    check_all("LB.TOP game 1 WITHTIME", &cases);
}

#[test]
fn an_apostrophe_that_no_export_wrote_stays() {
    let file = b"member,score\n'Tis,3\n'=1,2\na\\x41,1";
    check_all(
        "LB.TOP game 5",
        &[("", file, r"[[1, '\'Tis', '3'], [2, '=1', '2'], [3, 'a\\x41', '1']]")],
    );
}

#[test]
fn names_the_line_and_the_cause_of_what_is_bad_or_ambiguous() {
    let long = format!("member,score\n{},1", "x".repeat(4097));
    let endless = format!("member,score\n\"{}", "ann,1\n".repeat(200_000));
    let cases: [(&[u8], &str); _] = [
        (b"", "the file is empty"),
        (b"ann,1\nbob,2", "no header...line 1 has 'ann', '1'"),
        (b"id,name,score\n1,ann,1", "line 1: both 'id' and 'name' could be the member"),
        (
            b"member,score\r\n\r\nann,1\r\n\r\nbob,n/a\r\n",
            "line 5: the score 'n/a' is not a number",
        ),
        (b"member,score,note\nann,1,\"a\nb\"\nbob,", "line 4: the score of 'bob' is empty"),
        (b"member,score\n,1", "line 2: the member is empty"),
        (b"member,score\nann,1,5", "line 2: '5' lies beyond the header's 2 columns"),
        (
            b"member,score\nann,\"1,234\"",
            "line 2: the score '1,234' could have decimals or thousands",
        ),
        (b"member;score\nann;1.234", "line 2: the score '1.234' could have decimals or thousands"),
        (
            b"member;score\nann;1,5\nbob;2.5",
            "line 3: the score '2.5' needs a decimal point, but line 2",
        ),
        (b"member,score\nann,9223372036854775808", "line 2:...out of range"),
        (b"member,score\nann,1e30", "line 2:...out of range"),
        (b"member,score\nann,1#2", "line 2:...the board's 1 column"),
        (b"member,score\nann,1\nbob,2\nann,3", "line 4: 'ann' is on line 2 too"),
        (b"member,score\nann,1\nbob,2\nTotal,3", "line 4: 'Total' looks like the sum"),
        (b"member,score\nann,1\nTotal Result,1", "line 3: 'Total Result' looks like the sum"),
        (b"member,score\n#N/A,1\nann,1", "line 2: the member '#N/A' is a spreadsheet's error"),
        (b"member,score\nann,1\n#DIV/0!,1", "line 3: the member '#DIV/0!' is a spreadsheet's"),
        (b"rank,member,score\n1,ann,1\nTotal,,1", "line 3: 'Total' looks like the sum"),
        (b"member,score\nann\0,1", "line 2:...control character"),
        (b"member,score,time\nann,1,22.08.24", "line 2: the time '22.08.24'...--time-format"),
        (b"member,score\n7.65612E+16,1", "line 2:...a spreadsheet has rounded"),
        (b"member,score\nann,1\nZo\xeb,2", "line 3 is not UTF-8 text...--encoding"),
        (b"member,score,data\nann,1,\"x\nbob,2,y\n", "line 2: a quote is never closed"),
        (endless.as_bytes(), "line 2: a quote is never closed"),
        (long.as_bytes(), "line 2: the member has 4097 bytes"),
        (b"member,score,time\nann,1,01/02/2024", "line 2: the time '01/02/2024'...--time-format"),
        (b"member,score,time\nann,1,45526.5", "line 2: the time '45526.5'"),
        (b"member,score,time\nann,1,", "line 2: the time is empty"),
        (b"member,score,time\nann,1,2999-01-01", "line 2:...in the future"),
        (b"member,score,time\nann,1,1970-01-01", "line 2:...before 1973"),
        (b"member,score,time\nann,1,2024-10-27 02:30", "line 2:...add its offset"),
    ];
    let mut deployment = Deployment::server();
    for (file, message) in cases {
        deployment.run_with_input("import game - --tz Europe/Paris", file).fails(message);
        deployment.check("DBSIZE", "0");
    }
}
