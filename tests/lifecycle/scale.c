/* scale LETTERS: for each s or d, halves a denormal with that precision's scal, and checks it. */
#include <float.h>
#include <stdlib.h>

void sscal_(const int *n, const float *alpha, float *x, const int *incx);
void dscal_(const int *n, const double *alpha, double *x, const int *incx);

int main(int argc, char **argv)
{
    const int one = 1;

    for (const char *letter = argv[argc - 1]; *letter; letter++) {
        float narrow = FLT_MIN / 2;
        double wide = DBL_MIN / 2;

        if (*letter == 's')
            sscal_(&one, &(float){ 0.5f }, &narrow, &one);
        else
            dscal_(&one, &(double){ 0.5 }, &wide, &one);
        if (*letter == 's' ? narrow != FLT_MIN / 4 : wide != DBL_MIN / 4)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
