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

% The reflector's columns are the vectors, whose signs are made those of its diagonal.
reflector = eye(n) - 2 / n;
signed = @(vectors) n * vectors .* sign(diag(vectors))';
a = round(reflector * diag(1:n) * reflector * n^2);
[v, d] = eig(a);
show("eig", [diag(d) / n^2, signed(v)]);
show("generalised eig", eig(a, 4 * eye(n)) * 4 / n^2);
[u, s, v] = svd(diag(n:-1:1) * reflector);
show("svd", [diag(s), signed(u), signed(v), n * u * s * v']);
show("least squares", [a; a](:, 1:20) \ ([a; a](:, 1:20) * x(1:20, :)));
