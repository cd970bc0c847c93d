"""The spread of a transformer's patches."""

import numpy as np
import onnx.parser

from pybiomass.deep.runtime import Session
from pybiomass.deep.spreads import with_spreads

TWO_MEANS = """
<ir_version: 8, opset_import: ["": 18]>
g (float[n,3,2] x) => (float[n,2] early, float[n,2] middle) <int64[1] axis = {1}> {
    early = ReduceMean <keepdims = 0> (x, axis)
    doubled = Add(x, x)
    middle = ReduceMean <keepdims = 0> (doubled, axis)
}
"""


def test_the_spreads_follow_the_means_and_are_those_worked_by_hand():
    graph = with_spreads(onnx.parser.parse_model(TWO_MEANS).SerializeToString())
    patches = np.float32([[[0, 5], [0, 5], [9, 5]], [[1, 0], [2, 3], [3, 0]]])
    outputs = Session(graph, "cpu", "it").run({"x": patches})
    np.testing.assert_allclose(outputs[0], [3, 5, 6, 10, 4, 0, 8, 0])
    np.testing.assert_allclose(outputs[1, 4:6], [2 / 3, 4 / 3], rtol=1e-6)
