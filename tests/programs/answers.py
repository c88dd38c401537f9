"""Prints NumPy results that are whole numbers, so that any correct BLAS prints the same."""

import multiprocessing

import numpy as np

N = 96
random = np.random.default_rng(1)


def integers(dtype, *shape):
    values = random.integers(-4, 5, shape).astype(dtype)
    if np.iscomplexobj(values):
        values += 1j * random.integers(-4, 5, shape)
    return values


def show(name, value):
    # Adding zero turns -0 into 0.
    print(name, (np.round(value, 6) + 0).tolist())


for dtype in np.float32, np.float64, np.complex64, np.complex128:
    a, b, x = integers(dtype, 70, N), integers(dtype, N, 50), integers(dtype, N)
    show("gemm", a @ b)
    show("transposed gemm", b.T @ a.T)
    show("gemm on slices", a[3:40, 5:60] @ b[7:62, 1:30])
    show("syrk", a @ a.T)
    show("gemv", a @ x)
    show("transposed gemv", x @ b)
    show("dot", x @ x)
    show("conjugated dot", np.vdot(x, b[:, 3]))

lower = np.tril(integers(np.float64, N, N), -1) + 64 * np.eye(N)
a, x = lower @ lower.T, integers(np.float64, N, 3)
show("solve", np.linalg.solve(a, a @ x))
show("cholesky", np.linalg.cholesky(a))
show("inverse", np.linalg.inv(a) @ a)
show("least squares", np.linalg.lstsq(lower[:, :20], lower[:, :20] @ x[:20], rcond=None)[0])
for factor in np.linalg.inv, np.linalg.cholesky:
    try:
        factor(np.ones((N, N)))
    except np.linalg.LinAlgError as error:
        print(error)
q, r = np.linalg.qr(a)
show("qr", q @ r)
w, v = np.linalg.eigh(a)
show("eigh", v * w @ v.T)
show("eigh of a reversed view", np.linalg.eigvalsh(np.diag(np.arange(9.0))[::-1, ::-1]))
u, s, vt = np.linalg.svd(a)
show("svd", u * s @ vt)

with multiprocessing.get_context("fork").Pool(2) as pool:
    show("forked workers", pool.starmap(np.matmul, [(i * lower, x) for i in range(4)]))
