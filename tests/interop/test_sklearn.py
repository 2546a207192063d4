import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import eigenrisk as er
from eigenrisk.interop.sklearn import Eigenportfolios, RiskCovariance


@pytest.fixture(scope="module")
def market():
    return er.simulate(30, 400, ragged=False)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "adapter",
    [
        RiskCovariance(),
        RiskCovariance(er.HPCA()),
        RiskCovariance(er.LedoitWolf()),
        Eigenportfolios(),
        Eigenportfolios(2, "hpca"),
    ],
    ids=str,
)
def test_passes_scikit_learns_checks(adapter):
    check_estimator(adapter)


def test_covariance_is_the_models_and_the_score_is_its_likelihood(market):
    returns, groups = market
    fitted, test = RiskCovariance(er.HPCA(), groups).fit(returns[:300]), returns[300:].copy()
    np.testing.assert_allclose(fitted.covariance_, er.HPCA().fit(returns[:300], groups).covariance())
    np.testing.assert_allclose(fitted.precision_ @ fitted.covariance_, np.eye(30), atol=1e-9)
    whole = stats.multivariate_normal(fitted.location_, fitted.covariance_).logpdf(test)
    assert fitted.score(test) == pytest.approx(whole.mean())
    test.iloc[:10, 0] = np.nan
    part = stats.multivariate_normal(fitted.location_[1:], fitted.covariance_[1:, 1:]).logpdf(test.iloc[:10, 1:])
    assert fitted.score(test) == pytest.approx(np.r_[part, whole[10:]].mean())


def test_a_grid_search_reaches_the_estimators_settings(market):
    grid = {"estimator__n_factors": [1, 4, 25]}
    search = GridSearchCV(RiskCovariance(er.OrthogonalFactors()), grid, cv=TimeSeriesSplit(2)).fit(market[0])
    assert search.best_estimator_.model_.settings == {"n_factors": 4}
    with pytest.raises(er.SettingError, match="no setting factors"):
        RiskCovariance(er.HPCA()).set_params(estimator__factors=2)


def test_prices_and_assets_that_cannot_be_modelled_are_refused(market):
    returns = market[0]
    with pytest.raises(er.DataError, match="prices"):
        RiskCovariance().fit(100 * (1 + returns).cumprod())
    with pytest.raises(er.DataError, match="for TEC01"):
        RiskCovariance().fit(returns.assign(TEC01=np.nan))
    scaled = make_pipeline(StandardScaler(), RiskCovariance(er.Sample(), check_returns=False)).set_output(
        transform="pandas"
    )
    np.testing.assert_allclose(scaled.fit(returns)[-1].covariance_, returns.corr() * 400 / 399)


def test_the_transformer_agrees_with_scikit_learns(market):
    returns = market[0]
    ours = Eigenportfolios(3).set_output(transform="pandas").fit(returns)
    theirs = PCA(3).fit_transform((returns - returns.mean()) / returns.std())
    np.testing.assert_allclose(ours.transform(returns).abs(), np.abs(theirs))
    assert ours.transform(returns).columns.tolist() == ["PC1", "PC2", "PC3"]
    full = Eigenportfolios(method="hpca", groups=market[1]).fit(returns)
    np.testing.assert_allclose(full.inverse_transform(full.transform(returns)), returns, atol=1e-12)


def test_the_transformer_in_a_searched_pipeline(market):
    returns, groups = market
    pipeline = make_pipeline(Eigenportfolios(groups=groups), LinearRegression())
    grid = {"eigenportfolios__n_components": [1, 5], "eigenportfolios__method": ["pca", "hpca"]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(returns, returns.filter(like="FIN").mean(axis=1))
    assert search.best_params_["eigenportfolios__n_components"] == 5 and search.best_score_ > 0.8
