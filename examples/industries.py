"""PCA, the orthogonal factor model and its backtest, on Kenneth French's 48 industry portfolios.

python examples/industries.py 48_Industry_Portfolios.csv [START END]
"""

import sys

import eigenrisk as er


def main(path, start="1980", end="2017"):
    returns = er.read_returns(path, start=start, end=end)

    components = er.pca(returns, 4)
    print(components, "\n")
    print("The eigenportfolios are uncorrelated:", components.returns.corr().round(6), "", sep="\n")

    model = er.OrthogonalFactors(n_factors=4).fit(returns)
    specific = model.specific_variance / returns.var()
    print("Industries with the largest share of specific variance:", specific.nlargest(5).round(2), "", sep="\n")
    print("The value of 1 in each factor, at 10% volatility:", model.factor_paths().iloc[-1].round(2), "", sep="\n")

    rivals = {"sample": er.Sample(), "five factors": er.OrthogonalFactors(5), "default": er.NestedFactors()}
    print(er.backtest(returns, rivals, window=60, hold=1))


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
