#include <stdio.h>
#include <stdlib.h>

int highest(const int *marks, int count) {
    int best = marks[0];
    for (int i = 1; i < count; i++)
        if (marks[i] > best)
            best = marks[i];
    return best;
}

int main(int argc, char **argv) {
    int count, sum = 0;
    do {
        printf("How many marks? ");
        if (scanf("%d", &count) != 1) {
            fputs("No marks were given\n", stderr);
            return 1;
        }
    } while (count <= 0);
    int *marks = malloc(count);
    for (int i = 0; i < count; i++) {
        scanf("%d", &marks[i]);
        sum += marks[i];
    }
    double mean = (double)sum / count;
    printf("Highest: %d\nMean: %.1f\n", highest(marks, count), mean);
    if (argc > 1) {
        FILE *file = fopen(argv[1], "w");
        fprintf(file, "%.1f\n", mean);
        fclose(file);
    }
    free(marks);
    return 0;
}
