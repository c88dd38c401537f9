# Prints R results that are whole numbers, so that any correct BLAS prints the same.

show <- function(name, value) {
    # Adding zero turns -0 into 0.
    cat(name, sprintf("%.6f", round(c(Re(value), Im(value)), 6) + 0), "\n")
}

integers <- function(rows, cols) {
    matrix(as.double(sample(-4:4, rows * cols, replace = TRUE)), rows)
}

n <- 96
set.seed(1)
a <- integers(70, n)
b <- integers(n, 50)
show("gemm", a %*% b)
show("complex gemm", (a + 1i * integers(70, n)) %*% (b + 1i * integers(n, 50)))
show("syrk", crossprod(a))
show("gemv", a %*% b[, 1])

lower <- integers(n, n) * lower.tri(diag(n)) + 64 * diag(n)
a <- tcrossprod(lower)
x <- integers(n, 3)
show("triangular solve", forwardsolve(lower, lower %*% x))
show("solve", solve(a, a %*% x))
show("cholesky", chol(a))
show("inverse", chol2inv(chol(a)) %*% a)
show("determinant", determinant(lower)$modulus / log(64))
cat(tryCatch(solve(matrix(1, n, n)), error = conditionMessage), "\n")
cat(tryCatch(chol(matrix(1, n, n)), error = conditionMessage), "\n")
show("least squares", lm.fit(lower[, 1:20], lower[, 1:20] %*% x[1:20, 1])$coefficients)

# The reflector's columns are the vectors, whose signs are made those of its diagonal.
reflector <- diag(n) - 2 / n
signed <- function(vectors) n * sweep(vectors, 2, sign(diag(vectors)), "*")
stretched <- n:1 * reflector
e <- eigen(reflector %*% stretched, symmetric = TRUE)
show("eigen", c(e$values, signed(e$vectors)))
p <- prcomp(rbind(stretched, -stretched))
show("prcomp", c(p$sdev * sqrt(n - 0.5), signed(p$rotation)))

# R forks its workers.
show("mclapply", unlist(parallel::mclapply(1:2, function(i) (i * lower) %*% x, mc.cores = 2)))
