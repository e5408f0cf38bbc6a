//! Text as people save it. A scan shows every value that was read, and their order.

use crate::run::{Outcome, run_on};

fn scan(text: impl AsRef<[u8]>, options: &str) -> Outcome {
    run_on(text, &format!("scan in --device cpu {options}"))
}

#[test]
fn every_spelling_of_a_table_gives_the_same_values() {
    for text in [
        "1\n20\n300\n",
        "1\r\n20\r\n300",
        "1\r20\r300\r",
        "\u{feff}1\n\n  20 \n \n+300\n\n",
        "1 20 300",
        "1,20,300\n",
        "weights: 1 20 300 kg\n",
        "[1] 1 20 300\n",
        "# metres\n1 # first\n% more\n20\n// end\n300\n",
        "```\n1\n20\n300\n```\n",
        "name,x\nann,1\nbob,20\ncy,300\n",
        "name;x\nann;1\n;\nbob, jr.;20\ncy;300\n;\n",
        "x\tname\n1\tann lee\n20\t\n300\tcy\n",
        "name    x\n----  ---\nann     1\n\"b b\"  20\ncy    300\n",
        "\"name\",\"x\"\n\"a,\"\"b\"\"\",\"1\"\n\"two\n# lines\",\"20\"\n\"c\", \"300\"\n",
        "name,x,\nann,1,\nbob,20,\ncy,300,\n",
        "ann,1\n1984,20\ncy,300\n",
        "Item 1,1\nItem 2,20\nItem 3,300\n",
        "day,x\n2025-01-31,1\n2025-02-01,20\n2025-02-02,300\n",
        "day;x\n31.01.2025;1\n01.02.2025;20\n02.02.2025;300\n",
        "Report 2024\n1\n20\n300\n",
        "My data\nx\n1\n20\n300\n",
        "Sales,\n\nname,x\nann,1\nbob,20\ncy,300\n",
        "sep=;\nname;x\nann;1\nbob;20\ncy;300\n",
        ",x\n0,1\n1,20\n2,300\n",
        "\"x\"\n\"1\" 1\n\"2\" 20\n\"3\" 300\n",
    ] {
        scan(text, "").prints("1|21|321");
    }
    let utf16 = "\u{feff}name\tx\r\né\t1\r\nb\t20\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    scan(utf16.collect::<Vec<_>>(), "").prints("1|21");
    scan(b"name,x\nRen\xe9,1\n", "").prints("1");
}

#[test]
fn what_is_skipped_is_named() {
    scan("Weights in 2024\n# by hand\nname,kg\nann,1\nbob,2\n", "")
        .prints("1|3")
        .notes("in: skipped the title on line 1: \"Weights in 2024\"")
        .notes("in: skipped the header on line 3: \"name,kg\"")
        .notes("in: skipped column 0 (\"name\")")
        .notes("in: skipped 1 comment line");
}

#[test]
fn a_title_of_counts_and_class_names_is_no_row() {
    for title in ["2,3,oak,elm", "2,3,oak,elm,ash"] {
        scan(format!("{title}\n1,2,3,0\n4,5,6,1\n"), "--columns 0-1")
            .prints("1|3|7|12")
            .notes("title on line 1");
    }
}

#[test]
fn a_damaged_first_row_is_never_taken_for_a_header() {
    for text in [
        "n/a\n1\n2\n",
        "#N/A\n1\n2\n",
        "12x\n1\n2\n",
        "−5\n1\n2\n",
        "$5\n1\n2\n",
        "1,234\n5\n6\n",
        "oops,1\n2,3\n4,5\n",
        "7,7,oak,elm\n1,2,3,0\n4,5,6,1\n",
        ",1\n2,3\n4,5\n",
        "1,2\n1,2,3\n4,5,6\n",
    ] {
        scan(
            text,
            if text.contains("oak") {
                "--columns 2"
            } else {
                "--columns 0"
            },
        )
        .refuses("in: line 1, column ");
    }
    for text in [
        "x\noops\n1\n",
        "name,x\nann,oops\nbob,1\n",
        "name,x\nann\nbob,1\n",
        "name,x,y\nann,no,no\nbob,1,2\n",
    ] {
        scan(text, "--columns x").refuses("in: line 2, column ");
    }
}

#[test]
fn a_bad_cell_is_an_error_with_its_place() {
    for (text, message) in [
        (
            "a,x\r\np,1\r\n\r\nq,\r\n",
            "line 4, column 1 (\"x\"): \"\" is empty",
        ),
        ("x\n1\n\"\"\n2\n", "line 3, column 0 (\"x\"): \"\" is empty"),
        (
            "a,x\n\"p\nq\",1\nr,two\n",
            "line 4, column 1 (\"x\"): \"two\" is not a number",
        ),
        (
            "1\n#DIV/0!\n",
            "line 2, column 0 (counting from 0): \"#DIV/0!\" is not a number",
        ),
        (
            "a,x\np,1\nq,2,3\nr,4\n",
            "line 3, column 2 (counting from 0): the row has 3 cells",
        ),
        (
            "x,y\n1,5,2,5\n3,5,4,5\n",
            "the header has 2 names, but the rows have 4 cells",
        ),
        (
            "a,x\np,\"1,234.5\"\n",
            "line 2, column 1 (\"x\"): \"1,234.5\" is not a plain number",
        ),
        ("x,a\n1,\"p\n2,q\n", "line 2: a quote is never closed"),
        (
            "a,x\np,1\nq,2\nTotal,3\n",
            "line 4, column 0 (\"a\"): \"Total\" looks like a row of totals",
        ),
        ("1\n\u{1b}[0m\n", "\"\\u{1b}[0m\" is not a number"),
        ("1 2 3O\n", "\"3O\" is not a number\n"),
        ("x=1,2,3\n", "\"x=1\" is not a number"),
        ("1 2 ... 9\n", "\"...\" is not a number"),
        ("1,2,,4\n", "column 2 (counting from 0): \"\" is empty"),
        ("[1, 2, 3]\n", "\"[1\" is not a plain number"),
        ("[ 1.  2. 1e-3]\n", "\"1e-3]\" is not a plain number"),
        ("{\"values\":[0,4,5]}\n", "[0\" is not a number"),
        ("hello\n", "no numbers found"),
    ] {
        scan(text, "").refuses(message);
    }
    let late = "1\n".repeat(2000) + "oops\n";
    scan(late, "").refuses("line 2001");
}

#[test]
fn a_decimal_comma_is_read_only_where_it_is_certain() {
    scan("a;x\np;1,250\nq;2,5\n", "")
        .prints("1.25|3.75")
        .notes("decimal marks, as on line 3");
    scan("a;x\np;1,250\nq;2\n", "").refuses("line 2, column 1 (\"x\"): \"1,250\" is ambiguous");
    scan("a;x\np;1,250\nq;2\n", "--decimal comma").prints("1.25|3.25");
    scan("x;y\n1.250;0,5\n", "--columns x")
        .refuses("line 2, column 0 (\"x\"): \"1.250\" has a point");
    scan("x;y\n1.250;0,5\n", "--columns x --decimal point").prints("1.25");
    for text in ["1,5", "1,5\n2,25\n", "1,5\n2\n", "1,234,567"] {
        scan(text, "").refuses("--decimal comma");
    }
    scan("1,5\n2\n", "--decimal comma").prints("1.5|3.5");
}

#[test]
fn numbers_never_change() {
    scan("9007199254740993\n", "").prints("9007199254740993");
    scan("18446744073709551615\n", "")
        .prints("18446744073709551615")
        .notes("as u64");
    scan("9007199254740993.0\n1.5e3\n-120e-1\n", "--dtype i64")
        .prints("9007199254740993|9007199254742493|9007199254742481");
    scan("9007199254740992\n0.0\n", "").prints("9007199254740992.0|9007199254740992.0");
    scan("0.1\n", "--dtype f32").prints("0.1");
    scan("1E3\n-Infinity\nnan\n", "").prints("1000.0|-inf|NaN");
    for (text, options, dtype) in [
        ("18446744073709551616", "", "u64"),
        ("9223372036854775808\n-1", "", "i64"),
        ("9007199254740993\n0.5", "", "f64"),
        ("1e999", "", "f64"),
        ("16777217", "--dtype f32", "f32"),
        ("1e39", "--dtype f32", "f32"),
        ("1e-50", "--dtype f32", "f32"),
        ("-1", "--dtype u32", "u32"),
        ("2147483648", "--dtype i32", "i32"),
        ("1.5", "--dtype i64", "i64"),
        ("1e999999999999", "--dtype i64", "i64"),
        ("nan", "--dtype i64", "i64"),
    ] {
        scan(text, options)
            .refuses(&format!("does not fit {dtype}"))
            .notes("line 1, column 0");
    }
}

#[test]
fn columns_are_chosen_by_name_number_or_range() {
    let table = "id,Price,unit-tax\n1,20,300\n4000,50000,600000\n";
    scan(table, "").refuses("3 columns of numbers: 0 (\"id\"), 1 (\"Price\")");
    scan(table, "--columns price").prints("20|50020");
    scan(table, "--columns unit-tax,0").prints("300|301|600301|604301");
    scan(table, "--columns 1-2").prints("20|320|50320|650320");
    scan(table, "--columns 0-99999999999").refuses("the table has 3 columns");
    scan(table, "--columns 2-1").refuses("backwards");
    scan(table, "--columns cost").refuses("the names are \"id\", \"Price\"");
    scan("x,x\n1,2\n", "--columns x").refuses("both called");
    scan("# t v\n1 2\n3 4\n", "--columns v").prints("2|6");
    scan("x,y\n1,n/a\n2,3\n", "--columns x").prints("1|3");
}

#[test]
fn options_settle_what_the_file_leaves_open() {
    scan("2\n1 2\n3 4\n", "--columns 1").refuses("--skip-lines 1");
    scan("2\n1 2\n3 4\n", "--columns 1 --skip-lines 1").prints("2|6");
    scan("Year,2024\n\nname,x\nann,1\n", "").refuses("--skip-lines 2");
    scan("1,5 2,5\n3,5 4,5\n", "--columns 1 --separator space").prints("2.5|7.0");
}
