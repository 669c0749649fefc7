/* Floating point: gravitating bodies and the Mandelbrot set. */
#include <math.h>
#include <stdio.h>
#include "random.h"

enum { BODIES = 32 };
struct body { double x, y, z, vx, vy, vz, mass; };
static struct body bodies[BODIES];

static void advance(double step) {
    for (int i = 0; i < BODIES; i++) {
        struct body *a = &bodies[i];
        for (int j = i + 1; j < BODIES; j++) {
            struct body *b = &bodies[j];
            double dx = a->x - b->x, dy = a->y - b->y, dz = a->z - b->z;
            double squared = dx * dx + dy * dy + dz * dz + 1, pull = step / (squared * sqrt(squared));
            a->vx -= dx * b->mass * pull, a->vy -= dy * b->mass * pull, a->vz -= dz * b->mass * pull;
            b->vx += dx * a->mass * pull, b->vy += dy * a->mass * pull, b->vz += dz * a->mass * pull;
        }
        a->x += step * a->vx, a->y += step * a->vy, a->z += step * a->vz;
    }
}

int main(void) {
    for (int i = 0; i < BODIES; i++) {
        bodies[i].x = next_random() % 100, bodies[i].y = next_random() % 100, bodies[i].z = next_random() % 100;
        bodies[i].mass = 1 + i % 3;
    }
    for (int round = 0; round < 60000; round++) advance(0.001);
    long inside = 0;
    for (int row = 0; row < 700; row++) {
        for (int column = 0; column < 700; column++) {
            float real = column / 280.0f - 2, imaginary = row / 280.0f - 1.25f, x = 0, y = 0;
            int steps = 0;
            for (; steps < 400 && x * x + y * y < 4; steps++) {
                float next = x * x - y * y + real;
                y = 2 * x * y + imaginary, x = next;
            }
            inside += steps == 400;
        }
    }
    printf("%.6f %ld\n", bodies[0].x, inside);
}
