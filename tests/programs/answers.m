% Prints Octave results that are whole numbers, so that any correct BLAS prints the same.
1;

function show(name, value)
  % Adding zero turns -0 into 0.
  parts = double([real(value(:)); imag(value(:))]);
  printf("%s%s\n", name, sprintf(" %.6f", round(parts * 1e6) / 1e6 + 0));
end

n = 96;
rand("state", 1);
for type = {"single", "double"}
  for unit = {0, 1i}
    a = cast(randi([-4 4], 70, n) + unit{1} * randi([-4 4], 70, n), type{1});
    b = cast(randi([-4 4], n, 50) + unit{1} * randi([-4 4], n, 50), type{1});
    show("gemm", a * b);
    show("syrk or herk", a' * a);
    show("gemv", a * b(:, 1));
    show("dot", dot(b(:, 1), b(:, 2)));
  end
end

lower = tril(randi([-4 4], n), -1) + 64 * eye(n);
a = lower * lower';
x = randi([-4 4], n, 3);
show("triangular solve", lower \ (lower * x));
show("solve", a \ (a * x));
show("cholesky", chol(a));
show("general solve", (a + lower) \ ((a + lower) * x));
show("inverse", inv(a + lower) * (a + lower));
show("definite inverse", inv(a) * a);
[~, failed_at] = chol(ones(n));
show("indefinite", failed_at);
[q, r] = qr(a);
show("qr", q * r);
