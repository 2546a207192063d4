"""The section on what drives the market."""

from eigenrisk import plot
from eigenrisk.components.comparison import compare_components
from eigenrisk.components.principal import Components
from eigenrisk.model.risk_model import RiskModel
from eigenrisk.plot.vectors import MATCHED
from eigenrisk.reporting.blocks import Block, Exhibit, Section
from eigenrisk.reporting.market import COMPONENTS, Market
from eigenrisk.reporting.tables import Table
from eigenrisk.reporting.wording import NAMES, joined, span

_DRAWN = 4


def components_section(market: Market, model: RiskModel) -> Section:
    pca, additive = market.pca, market.panel.additive
    lead = (
        "Principal component analysis (PCA) finds the uncorrelated patterns, or components, that explain most of how "
        "the assets move. These come from the "
        f"{'covariance' if additive else 'correlation'} matrix of the {span(market.panel)}."
    )
    hpca = None
    if additive:
        lead += " Hierarchical PCA is left out, as it is defined for correlations only."
    elif isinstance(market.hpca, str):
        lead += f" Hierarchical PCA is left out. {market.hpca}"
    else:
        hpca = market.hpca.components(COMPONENTS)
        basis = "given groups" if market.taxonomy else "clusters"
        lead += (
            f" Hierarchical PCA (HPCA) starts from the {basis}, so each of its components is a move of whole groups "
            "or a move inside one."
        )
    blocks: list[Block] = [plot.spectrum.chart({"PCA": pca, "HPCA": hpca} if hpca else {"PCA": pca}), _table(pca, hpca)]
    drawn = _DRAWN
    if market.curves is None:
        blocks.append(plot.eigenvectors.chart(pca, hpca, drawn))
    else:
        names = market.curves["curve"].unique()[:26]
        drawn = 3 if len(names) == 1 else drawn
        blocks.insert(0, Exhibit({name: plot.curve.chart(pca, name, drawn) for name in names}))
    blocks += [
        Exhibit({name: plot.eigenportfolio.chart(pca, name) for name in pca.names[:drawn]}),
        plot.eigenportfolio_paths.chart(pca, drawn),
    ]
    if len(model.factors):
        blocks.append(plot.factor_paths.chart(model))
    return Section("Components", lead, blocks, {"Market drivers": _answer(pca.head(max(1, min(drawn, len(pca) - 1))))})


def _answer(head: Components) -> str:
    (label, *labels), (share, *shares) = head.labels.tolist(), head.explained.tolist()
    answer = f"The strongest common pattern, “{label}”, explains {share:.1%} of the assets' variance."
    if not labels:
        return answer
    others = joined([f"“{label}” ({share:.1%})" for label, share in zip(labels, shares, strict=True)])
    verb = "come" if len(labels) > 1 else "comes"
    return f"{answer} Next {verb} {others}. Together they explain {head.explained.sum():.1%}."


def _table(pca: Components, hpca: Components | None) -> Table:
    table = pca.head(MATCHED).summary()
    columns = {"label": ("Reads as", ""), "explained": ("Share", ".1%"), "cumulative": ("Cumulative", ".1%")}
    guide = f"Shares are of the total variance. {NAMES}"
    if hpca:
        table = table.join(compare_components(pca, hpca, MATCHED).matches.drop(columns="label"))
        columns |= {"match_label": ("Match in HPCA", ""), "cosine": ("Similarity", ".2f")}
        guide += " Similarity is the cosine between the two: 1 is the same pattern, and 0 an unrelated one."
    return Table("The leading components", guide, table, columns)
