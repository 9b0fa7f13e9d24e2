"""Point `check_estimates` at pgmpy's fit and query. Needs `pip install pgmpy==1.1.2`."""

import pandas
from pgmpy.inference import CausalInference
from pgmpy.models import DiscreteBayesianNetwork

from posverify.strategies import CheckFailed, check_estimates, graphs, queries


def pgmpy_estimate(graph, query, table):
    frame = pandas.DataFrame(table)
    network = DiscreteBayesianNetwork(graph.directed)
    network.add_nodes_from(graph.nodes)
    network.fit(frame.drop(columns="count"), sample_weight=frame["count"].to_numpy())
    cell = query.to_dict()
    answer = CausalInference(network).query(
        list(cell["outcome"]), do=cell["do"], show_progress=False
    )
    return answer.get_value(**cell["outcome"])


if __name__ == "__main__":
    try:
        # pgmpy fits no model with hidden causes.
        check_estimates(
            pgmpy_estimate,
            graphs=graphs(confounded=False),
            queries=lambda graph: queries(graph, max_treatments=1, max_outcomes=1),
        )
    except CheckFailed as failure:
        print(failure)
