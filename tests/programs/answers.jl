# Prints results that are whole numbers, so that any correct BLAS prints the same.
using LinearAlgebra

integers(T, dims...) = reshape([T <: Real ? T(i * i % 9 - 4) : T(i * i % 9 - 4, i % 5 - 2)
                                for i in 1:prod(dims)], dims)
show_rounded(name, value) = println(name, " ", round.(value; digits=6) .+ 0)

for T in (Float32, Float64, ComplexF32, ComplexF64)
    a, b, x = integers(T, 70, 96), integers(T, 96, 50), integers(T, 96)
    show_rounded("gemm", a * b)
    show_rounded("gemm on views", view(a, 3:40, 5:60) * view(b, 7:62, 1:30))
    show_rounded("syrk or herk", a' * a)
    show_rounded("gemv", a * x)
    show_rounded("trmm", UpperTriangular(b[1:50, :]) * b[11:60, :])
    show_rounded("dot", dot(x, b[:, 3]))
end

a = integers(Float64, 96, 96) + 500I
show_rounded("solve", a \ (a * integers(Float64, 96, 3)))
show_rounded("inverse", inv(a) * a)
show_rounded("cholesky", cholesky(a' * a) \ (a' * a * integers(Float64, 96, 3)))
values, vectors = eigen(Symmetric(a))
show_rounded("eigen", vectors * Diagonal(values) * vectors')
show_rounded("svd", Matrix(svd(a)))
println("pivots ", lu(reverse(a, dims = 1)).ipiv)
println("singular at ", lu(ones(96, 96), check = false).info)
