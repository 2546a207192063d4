import pytest

import eigenrisk as er


@pytest.fixture
def earlier(market):
    return er.HPCA().fit(market[0].iloc[:300, ::-1], market[1])


def test_each_part_averages_the_two_orders(earlier, model, book, index):
    (old_old, old_new), (new_old, new_new) = ([m.volatility(w) for w in (index, book)] for m in (earlier, model))
    change = er.risk_change(earlier, index, model, book)
    assert (change.before, change.after) == pytest.approx((old_old, new_new))
    assert change.trading == pytest.approx((old_new - old_old + new_new - new_old) / 2)
    assert change.model == pytest.approx((new_old - old_old + new_new - old_new) / 2)
    assert change.by_asset[["trading", "model"]].sum().tolist() == pytest.approx([change.trading, change.model])
    assert "trading" in repr(change)


def test_only_what_changed_gets_a_part(earlier, calibrated, book, index):
    assert er.risk_change(earlier, book, calibrated, book).trading == 0
    change = er.risk_change(calibrated, book, calibrated, book.mask(book.index == "ENE01", 0.2), benchmark=index)
    assert change.model == 0 and change.before == pytest.approx(er.risk(calibrated, book, index).tracking_error)
    assert change.by_asset.query("trading != 0").index.tolist() == ["ENE01"]


def test_assets_that_only_one_model_covers(calibrated, book):
    earlier, later = (calibrated.subset(book.index.drop(name)) for name in ("ENE01", "TEC01"))
    traded = er.risk_change(earlier, book.drop("ENE01"), later, book.drop("TEC01"))
    assert (traded.trading, traded.model) == pytest.approx((traded.change, 0)) and traded.change != 0
    held = er.risk_change(earlier, book, later, book, uncovered="drop")
    assert (held.trading, held.model) == pytest.approx((0, traded.change))
    assert "Only one of the models covers 2 holdings" in repr(held)
