import pytest
from conftest import settings

DECK = """\
[model]
name = "oscillator"
[ensemble]
file = "samples.csv"
[values]
v = 0
zeta = 0.1
[solver]
dt = 0.01
"""
CLEAN = "x,omega,steps\n0.5,2.25,0\n-1.5,1000,0\n"
ROWS = "0.5,2.25,0\n-1.5,1000,0\n"

ERRORS = ["#NV", "#WERT!", "#####", "#¡VALOR!", "#Н/Д", "#NOM?"]  # noqa: RUF001

FORMS = {
    "clean": CLEAN,
    "no last newline": CLEAN.rstrip(),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "latin-1 title": ("Größen\n" + CLEAN).encode("latin-1"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs with decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": 'x,omega,steps\n"0,5","2,25",0\n"-1,5",1000,0\n',
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "aligned": "    x  omega steps\n  0.5   2.25     0\n -1.5   1000     0\n",
    "spaces after commas": CLEAN.replace(",", " , "),
    "quoted": '"x","omega","steps"\n"0.5","2.25","0"\n"-1.5","1000","0"\n',
    "numpy": "# x omega steps\n5.0e-01 2.25e+00 0.0e+00\n-1.5e+00 1.0e+03 0.0e+00\n",
    "numpy with other delimiters": "# x omega steps\n" + ROWS,
    "pandas index": ",x,omega,steps\n0,0.5,2.25,0\n1,-1.5,1000,0\n",
    "printed table": "     x omega steps\n0  0.5  2.25     0\n1 -1.5  1000     0\n",
    "letter case": " X , Omega ,STEPS\n" + ROWS,
    "title that names values": "Samples of x and omega and steps\n\n" + CLEAN,
    "comments": "# x omega zeta v steps: all\nx,omega,steps\n# first\n0.5,2.25,0 # note\n-1.5,1000,0\n",
    "empty rows": "\nx,omega,steps\n,,\n0.5,2.25,0\n\n  \n-1.5,1000,0\n,,\n",
    "extra columns": 'note,x,omega,steps,by\n"a, ""b""\nc",0.5,2.25,0,\nrun #2,-1.5,1000,0\n',
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "other order": "steps,omega,x\n0,2.25,0.5\n0,1000,-1.5\n",
    "fortran": "x,omega,steps\n5.0D-01,+2.25d0,0.\n-.15D+01,0.1+004,0\n",
    "utf-16, big end first": ("\ufeff🌡\n" + CLEAN).encode("utf-16-be"),
    "no-break spaces": CLEAN.replace("2.25", "2.25\xa0"),
    "joined files with marks": "\ufeffx,omega,steps\n0.5,2.25,0\n\ufeffx,omega,steps\n-1.5,1000,0\n",
    "an unused title of several words": "x,omega,steps,Time (h)\n0.5,2.25,0,1\n-1.5,1000,0,2\n",
    "latin-1 at the very end": (CLEAN + "# caf\xe9").encode("latin-1"),
    "a character across two blocks": "#" + "a" * 65534 + "\n".join(["ü", *CLEAN.split("\n")]),
    "names with a hash": "id,x,omega,steps\n#1,0.5,2.25,0\n# a,7,7,7\nc,-1.5,1000,0\n",
    "only names with a hash": "id x omega steps\n#1 0.5 2.25 0\n#b -1.5 1000 0\n",
    "a row in a comment": "x,omega,steps\n#7,7,7\n" + ROWS,
    "dividers": "x,omega,steps\n#####\n#TODO\n" + ROWS + "### THE END ###\n# omega was tuned\n",
    "joined numpy files": "# x omega steps\n0.5 2.25 0\n# X  Omega steps\n-1.5 1000 0\n",
    "the most columns": "".join(line + ",a" * 9997 + "\n" for line in CLEAN.split()),
    "the last line for a header": "title\n" * 999 + CLEAN,
    "joined files": "x,omega,steps\n0.5,2.25,0\nx,omega,steps\n-1.5,1000,0\n",
}


@pytest.fixture(autouse=True)
def deck(covey):
    covey.write("deck.toml", DECK)


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_save_them(covey, form):
    covey.write("samples.csv", FORMS[form])
    rows = covey.rows("run", "deck.toml")
    assert [(row["x"], row["omega"], row["steps"]) for row in rows] == [
        ("0.5", "2.25", "0"),
        ("-1.5", "1000", "0"),
    ]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", ["samples.csv:1", "empty"]),
        (CLEAN.replace("2.25", "2.25\xa0").encode("latin-1"), ["samples.csv:2", "'2.25<not UTF-8>'"]),
        ("x (m),omega (1/s),steps (n)\n" + ROWS, ["samples.csv:1", "there is no column 'x'"]),
        ("x (m)\tomega (1/s)\n1\t2\n", ["samples.csv:1", "there is no column 'x'"]),
        ("x (m)  omega (1/s)\n1  2\n", ["samples.csv:1", "there is no column 'x'"]),
        ("x in m,omega in Hz\n1,2\n", ["samples.csv:1", "there is no column 'x'"]),
        (ROWS, ["samples.csv:1", "header"]),
        (ROWS + CLEAN, ["samples.csv:1", "looks like a row"]),
        (CLEAN + "0.5,fast,0\n", ["samples.csv:4", "'omega'", "'fast'", "not a number"]),
        (CLEAN + "0.5,,0\n", ["samples.csv:4", "'omega'", "empty"]),
        (CLEAN + "0.5,1\n", ["samples.csv:4", "'steps'"]),
        (CLEAN + "0.5,1,-4\n", ["samples.csv:4", "'steps'", "-4"]),
        (CLEAN + "0.5,1,nan\n", ["samples.csv:4", "'steps'", "nan"]),
        (CLEAN + "1e999,1,0\n", ["samples.csv:4", "'1e999'"]),
        (CLEAN + "#N/A,1,0\n", ["samples.csv:4", "'#N/A'"]),
        *((CLEAN + f"{error},1,0\n", ["samples.csv:4", f"'{error}'", "spreadsheet"]) for error in ERRORS),
        ("x;omega;steps\n#NV;#NV;#NV\n1;1;1\n", ["samples.csv:2", "'#NV'"]),
        ("omega\n1\n#WERT!\n2\n", ["samples.csv:3", "'#WERT!'"]),
        ("id,x,omega,steps\n#1,1,oops,1\n", ["samples.csv:2", "'oops'"]),
        ("# x omega\n1 2\n# omega x\n2 1\n", ["samples.csv:3", "other columns than line 1"]),
        ("# x omega steps\n1,2,3\n# x omega id\n2,1,3\n", ["samples.csv:3", "other columns"]),
        ("x,omega\n1,2\n# omega,x\n2,1\n", ["samples.csv:3", "other columns"]),
        pytest.param("x" + ",a" * 10_000 + "\n1\n", ["10001 columns", "limit of 10000"], id="columns"),
        pytest.param("title\n" * 1000 + CLEAN, ["first 1000 lines"], id="late header"),
        pytest.param("\n" * 1000 + CLEAN, ["first 1000 lines"], id="late after empty lines"),
        pytest.param("# x is the position\n" * 1000 + CLEAN, ["first 1000 lines"], id="late after a name"),
        (b"PK\x03\x04\x14\x00", ["samples.csv", ".xlsx", "save it as CSV"]),
        (b"MATLAB 5.0 MAT-file\x00", ["-v7.3"]),
        (b"CDF\x01\x00", ["classic NetCDF"]),
        (CLEAN + '0.5,"1,0\n', ["samples.csv:4", "quote"]),
        ("x,omega,steps\n0,5,2,25,0\n", ["samples.csv:2", "5 cells", "semicolons"]),
        ('x,omega,steps\n1,2,"1,000"\n', ["samples.csv:2", "'1,000'", "ambiguous"]),
        ("x;omega;steps\n0,5;2;1.000\n", ["samples.csv:2", "'1.000'", "'0,5'", "thousands"]),
        ("x omega steps note\n1 2 3 4\n1 3 4\n", ["samples.csv:3", "3 cells"]),
        ("x,omega,X,steps\n1,2,3,4\n", ["samples.csv:1", "two columns give 'x'"]),
        ("x,omgea,steps\n1,2,3\n", ["values.omega is missing", "'omgea'"]),
        ("x,omega,steps,zeta\n1,2,3,4\n", ["deck.toml:7", "values.zeta", "column too"]),
    ],
)
def test_bad_or_ambiguous_file(covey, content, words):
    covey.write("samples.csv", content)
    message = covey.refusal("run", "deck.toml")
    for word in words:
        assert word in message


def test_a_bad_row_deep_in_a_file_leaves_older_results(covey):
    covey.write("samples.csv", CLEAN + ROWS * 50_000 + "1,2,three\n")
    covey.write("results.csv", "older")
    assert "samples.csv:100004" in covey.refusal("run", "deck.toml", "--output", "results.csv")
    assert covey.read("results.csv") == "older"


def test_nan_is_a_bad_sample_and_not_bad_input(covey):
    covey.write("samples.csv", "x,omega,steps\nNaN,1,5\n1,nan,5\n1,1,5\n")
    assert [row["status"] for row in covey.rows("run", "deck.toml")] == [
        "non_finite",
        "non_finite",
        "finished",
    ]


def test_a_slice_of_a_file_keeps_its_indices(covey):
    covey.write("samples.csv", CLEAN)
    assert [
        (row["sample"], row["x"]) for row in covey.rows("run", "deck.toml", *settings("ensemble.first=1"))
    ] == [("1", "-1.5")]
    assert "only 2 rows" in covey.refusal("run", "deck.toml", *settings("ensemble.samples=3"))


def test_the_file_is_found_beside_the_deck_and_its_unused_columns_are_named(covey):
    (covey.folder / "study").mkdir()
    covey.write("study/deck.toml", DECK)
    covey.write("study/samples.csv", "x,omega,steps,t_start\n1,1,1,5\n")
    assert "'t_start'" in covey("run", "study/deck.toml").stdout


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("a row in a comment", "samples.csv:2: this line looks like a row"),
        ("names with a hash", "samples.csv:2: this line is read as a row"),
        ("names with a hash", "samples.csv:3: this line looks like a row"),
        ("only names with a hash", "samples.csv:2: this line, like 1 more, is read as a row"),
        *((form, None) for form in ("comments", "dividers", "joined numpy files")),
    ],
)
def test_a_line_that_may_be_a_row_or_a_comment_is_named(covey, form, words):
    covey.write("samples.csv", FORMS[form])
    warnings = covey("run", "deck.toml").stderr
    assert words in warnings if words else "samples.csv" not in warnings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_deck_keeps_its_letters_in_any_encoding(covey, encoding):
    covey.write("größe.csv", CLEAN)
    covey.write("deck.toml", DECK.replace("samples.csv", "größe.csv").encode(encoding))
    assert len(covey.rows("run", "deck.toml")) == 2


def test_a_letter_that_matters_and_is_not_utf_8_is_named(covey):
    covey.write("größe.csv", CLEAN)
    covey.write("deck.toml", DECK.replace("samples.csv", "größe.csv").encode("latin-1"))
    assert "no file gr<not UTF-8>" in covey.refusal("run", "deck.toml")


def labelled(labels):
    rows = ["1,2,0", "2,7,0", "6,3,0", "3,8,0"]
    return "id,x,omega,steps\n" + "".join(f"{label},{row}\n" for label, row in zip(labels, rows, strict=True))


@pytest.mark.parametrize(
    ("labels", "footer"),
    [
        ("1234", "Total,12,20,0"),
        ("abcd", "TOTAL:,12,20,0\n\n,,,\n"),
        ("abcd", "Grand total,99,1,0"),
        ("abcd", "Average,3,5,0\nStd,2.2,2.9,0"),
        ("1234", "Max,6,8,0"),
        ("1234", "Yhteensä,12,20,0"),
        ("abcd", "Subtotal,12,20,0\ne,1,1,0"),
        ("1234", ",12,20,0"),
        ("abcd", ",12.01,20,0"),
        ("abcd", "Median,2.5,5,0"),
        ("abcd", "All,3,5,0"),
        ("abcd", "count,4,4,4\nmin,1,2,0\n25%,1.75,2.75,0\nmax,6,8,0"),
        ("abcd", "Median,2.5,5,0\nSD,2.2,2.9,0"),
        ("1234", "Min,1,2,0\nMax,6,8,0"),
        ("abcd", "Total,12,5,0\ne,1,1,0"),
    ],
)
def test_a_row_that_sums_up_the_others_is_named(covey, labels, footer):
    covey.write("samples.csv", labelled(labels) + footer)
    assert "samples.csv:6: the row" in covey.refusal("run", "deck.toml")


def test_a_total_above_its_rows_is_named(covey):
    covey.write("samples.csv", labelled("abcd").replace("steps\n", "steps\nTotal,12,20,0\n"))
    assert "samples.csv:2: the row" in covey.refusal("run", "deck.toml")


@pytest.mark.parametrize("rows", [5, 7])
def test_a_dose_that_doubles_is_no_total(covey, rows):
    pairs = [(0, 5), (1, 5), (2, 10), (3, 20), (6, 40), (12, 80), (24, 160)][:rows]
    covey.write("samples.csv", "x,omega,steps\n" + "".join(f"{x},{omega},0\n" for x, omega in pairs))
    assert len(covey.rows("run", "deck.toml")) == rows


def test_files_that_were_joined_may_spell_their_header_differently(covey):
    covey.write("samples.csv", "x,omega,steps\n1,2,0\nX, Omega, STEPS\n3,4,0\n")
    assert len(covey.rows("run", "deck.toml")) == 2
    covey.write("samples.csv", "x,omega,steps\n1,2,0\nomega,x,steps\n3,4,0\n")
    assert "a header with other columns than line 1" in covey.refusal("run", "deck.toml")


@pytest.mark.parametrize(
    "content",
    [
        labelled(["free", "total", "bound", "lost"]),
        labelled(["Ann", "Bob", "Eve", "Max"]),
        labelled(["25%", "50%", "75%", "100%"]),
        labelled(["free", "free", "total", "total"]),
        labelled(["low", "min", "mean", "max"]),
        labelled(["free", "total", "free", "total"]),
        labelled(["", "", "", "rerun"]),
        "x,omega,steps\n0,0,0\n1,1,0\n2,2,0\n3,3,0\n",
    ],
)
def test_a_row_that_only_resembles_a_total_is_a_sample(covey, content):
    covey.write("samples.csv", content)
    assert len(covey.rows("run", "deck.toml")) == 4
