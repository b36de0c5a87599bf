"""Sessions of ONNX Runtime."""

from typing import Any

from keysift.core.arrays import Array


def one_thread_session(graph: bytes, has_arena: bool = True) -> Any:
    """Threads do better with texts of their own than with a share of every text."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4  # errors are raised, so need no printing
    options.enable_cpu_mem_arena = has_arena
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class IntegerProduct:
    """Multiplies rows of uint8 by one int8 matrix. The sums are int32, and so exact."""

    def __init__(self, matrix: Array) -> None:
        from onnx import TensorProto, helper, numpy_helper

        graph = helper.make_graph(
            [helper.make_node("MatMulInteger", ["rows", "matrix"], ["sums"])],
            "product",
            [helper.make_tensor_value_info("rows", TensorProto.UINT8, ["count", matrix.shape[0]])],
            [helper.make_tensor_value_info("sums", TensorProto.INT32, ["count", matrix.shape[1]])],
            [numpy_helper.from_array(matrix, "matrix")],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        # With an arena for each matrix, no product could reuse memory that is still in the processor's cache.
        self._session = one_thread_session(model.SerializeToString(), has_arena=False)

    def __call__(self, rows: Array) -> Array:
        sums: Array = self._session.run(["sums"], {"rows": rows})[0]
        return sums
