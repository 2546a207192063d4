"""PCA, the orthogonal factor model and its backtest, on Kenneth French's 48 industry portfolios.

python examples/industries.py 48_Industry_Portfolios.csv [START END]
"""

import argparse

import eigenrisk as er


def main(path, start, end):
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
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path")
    parser.add_argument("start", nargs="?", default="1980")
    parser.add_argument("end", nargs="?", default="2017")
    main(**vars(parser.parse_args()))
