import numpy as np
import pandas as pd

import eigenrisk as er
from eigenrisk.data.auditing import findings_in
from eigenrisk.data.examination import examine
from eigenrisk.findings import summarised


def found(returns):
    findings = er.audit(returns)
    return set(zip(findings.asset, findings.what.str.partition(":")[0], strict=True)) if len(findings) else set()


def test_clean_data_has_no_findings(returns):
    findings = er.audit(returns)
    assert findings.empty
    assert findings.columns.tolist() == ["asset", "date", "what", "action"]
    assert findings_in(examine(returns)) == []


def test_a_split_is_kept_and_flagged(prices):
    prices.iloc[100:, 0] /= 4
    returns = er.to_returns(prices)
    assert returns.A.iloc[99] < -0.74
    (finding,) = er.audit(returns).itertuples()
    assert (finding.asset, finding.date) == ("A", prices.index[100])
    assert "4-for-1" in finding.what


def test_faulty_histories_are_flagged_by_name(prices):
    prices.iloc[200:, 0] = prices.iloc[200, 0]
    prices.iloc[250:, 1] = np.nan
    prices.iloc[:295, 2] = np.nan
    prices.iloc[40:43, 3] = np.nan
    prices["flat"], prices["void"] = 5.0, np.nan
    assert found(er.to_returns(prices)) == {
        ("A", "price stops moving"),
        ("B", "history ends early, as if delisted"),
        ("C", "history too short"),
        ("D", "gap"),
        ("flat", "constant series"),
        ("void", "no returns"),
    }


def test_a_rounded_copy_is_flagged(prices):
    findings = er.audit(er.to_returns(prices.assign(twin=(3 * prices.B).round(2))))
    assert findings[["asset", "what"]].to_numpy().tolist() == [["twin", "duplicate series: same as B"]]


def test_an_index_among_its_members_is_flagged(returns):
    for weights in (np.ones(6) / 6, [0.45, 0.25, 0.1, 0.1, 0.05, 0.05]):
        assert found(returns.assign(whole=returns @ weights)) == {("whole", "likely index among its members")}


def test_repairs_are_listed_while_their_cells_remain(prices):
    prices.iloc[50, 0] *= 100
    returns = er.to_returns(prices)
    assert ("A", "bad tick") in found(returns)
    assert ("A", "bad tick") in found(prices.pct_change())
    assert not found(returns[100:]) | found(returns.drop(columns="A"))


def test_thousands_of_findings_make_one_line():
    values = np.random.default_rng(0).normal(0, 0.01, (40, 3000))
    values[20, :2000] = np.nan
    (line,) = summarised(findings_in(examine(pd.DataFrame(values, pd.bdate_range("2020", periods=40)))))
    assert line.startswith("Gap (2,000 cases)")
    assert len(line) < 200


def test_known_faults_in_real_data(shared):
    findings = found(er.read_returns(shared / "data/panels/sp500_2000_2012/prices.parquet"))
    assert {("ERTS", "duplicate series"), ("STT", "bad tick"), ("LEHMQ", "extreme move")} <= findings
    assert ("AIG", "bad tick") not in findings
