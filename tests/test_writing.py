import csv
import io
import re

import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.writing import as_text, as_written, csv_text, whole_file, write_csv

NAMES = ["=1+1", "+A", "-B", "@SUM(A1)", "'=quoted", "'plain", "Nestlé", "NA", "007", 'a,"b"']


def test_names_are_inert_and_read_back(tmp_path):
    path = tmp_path / "out.csv"
    groups = pd.DataFrame({"sector": NAMES[:7] + ["x"] * 3}, NAMES)
    assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(io.StringIO(csv_text(groups))) for cell in row)
    write_csv(groups, path)
    assert er.read_groups(path).to_dict() == groups.to_dict()
    weights = pd.Series([-0.8] + [0.2] * 9, NAMES, name="weight")
    write_csv(weights, path)
    assert er.read_weights(path).to_dict() == weights.to_dict()
    write_csv(pd.DataFrame(-1.5, pd.bdate_range("2024", periods=3), NAMES), path)
    assert er.read_table(path).columns.tolist() == NAMES


def test_a_failed_write_leaves_the_old_file(file, tmp_path):
    path = file("old")
    with pytest.raises(KeyError), whole_file(path) as draft:
        draft.write_text("half")
        raise KeyError
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_permissions_are_those_of_any_new_file(file, tmp_path):
    with whole_file(tmp_path / "new.csv") as draft:
        draft.write_text("new")
    assert (tmp_path / "new.csv").stat().st_mode == file("").stat().st_mode


def test_impossible_targets_are_explained(tmp_path):
    for path, message in ((tmp_path / "no" / "out.csv", "does not exist"), (tmp_path, "is a folder")):
        with pytest.raises(er.DataError, match=message):
            write_csv(pd.Series([1]), path)


@pytest.mark.parametrize("name", ["A;=1+1", "A\r=1+1", "A\n@B", "A\t-1", 'A;"=1', "A;'=1", "A; +1;=2"])
def test_no_separator_can_start_a_formula(name):
    text = csv_text(pd.Series([1], [name]))
    assert not re.search(r'[;\t\r\n][\s"]*[=+\-@]', text)
    assert as_written(as_text(name)) == name
