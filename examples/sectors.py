"""Hierarchical PCA against PCA, on a universe of stocks with sectors.

python examples/sectors.py prices.csv sectors.csv
"""

import argparse

import eigenrisk as er


def main(prices, sectors):
    returns, groups = er.read_returns(prices), er.read_groups(sectors).iloc[:, :1]

    model = er.HPCA().fit(returns.iloc[-504:], groups)
    recent = returns.iloc[-504:][model.assets]
    hierarchical = model.components(10)
    print(hierarchical, "\n")
    print(er.compare_components(er.pca(recent, 10, groups=groups), hierarchical), "\n")
    print(er.diagnostics.group_residuals(recent, groups).verdict, "\n")

    # PCA always explains more in sample, so only a backtest can rank the two.
    rivals = {"HPCA": er.HPCA(), "PCA": er.OrthogonalFactors(len(model.factors))}
    print(er.backtest(returns, rivals, groups=groups))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("prices")
    parser.add_argument("sectors")
    main(**vars(parser.parse_args()))
