/* Two-dimensional arrays: a matrix product, heat diffusion and shortest paths. */
#include <stdio.h>
#include "random.h"

enum { N = 520 };
static double a[N][N], b[N][N], c[N][N];
static int distance[N][N];

static void multiply(int n, double left[n][n], double right[n][n], double product[n][n]) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++) sum += left[i][k] * right[k][j];
            product[i][j] = sum;
        }
}

int main(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            a[i][j] = next_random() % 10, b[i][j] = next_random() % 10;
            distance[i][j] = 1 + next_random() % 1000;
        }
    multiply(N, a, b, c);
    for (int round = 0; round < 250; round++)
        for (int i = 1; i < N - 1; i++)
            for (int j = 1; j < N - 1; j++) c[i][j] = (c[i - 1][j] + c[i + 1][j] + c[i][j - 1] + c[i][j + 1]) / 4;
    for (int k = 0; k < N; k++)
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                if (distance[i][k] + distance[k][j] < distance[i][j]) distance[i][j] = distance[i][k] + distance[k][j];
    printf("%.4f %d\n", c[N / 2][N / 2], distance[1][N - 1]);
}
