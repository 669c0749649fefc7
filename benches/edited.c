/* A course exercise of about 150 lines: a grade book. The compile benchmarks edit it and build it again. */
#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAME_LENGTH 32
#define MOST_SCORES 8
#define PASS_MARK 60

typedef enum { BY_NAME, BY_AVERAGE } Order;

typedef struct Student {
    char name[NAME_LENGTH];
    int scores[MOST_SCORES];
    int count;
    struct Student *next;
} Student;

typedef struct {
    Student *first;
    size_t size;
} Book;

static void fail(const char *message) {
    fprintf(stderr, "grades: %s\n", message);
    exit(EXIT_FAILURE);
}

static Student *find(const Book *book, const char *name) {
    for (Student *student = book->first; student != NULL; student = student->next) {
        if (strcmp(student->name, name) == 0) {
            return student;
        }
    }
    return NULL;
}

static Student *enrol(Book *book, const char *name) {
    Student *student = calloc(1, sizeof *student);
    if (student == NULL) {
        fail("out of memory");
    }
    strncpy(student->name, name, NAME_LENGTH - 1);
    student->next = book->first;
    book->first = student;
    book->size++;
    return student;
}

static bool record(Book *book, const char *line) {
    char name[NAME_LENGTH];
    int score;
    if (sscanf(line, "%31s %d", name, &score) != 2 || score < 0 || score > 100) {
        return false;
    }
    name[0] = toupper((unsigned char)name[0]);
    Student *student = find(book, name);
    if (student == NULL) {
        student = enrol(book, name);
    }
    if (student->count == MOST_SCORES) {
        return false;
    }
    student->scores[student->count++] = score;
    return true;
}

static double average(const Student *student) {
    int total = 0;
    for (int i = 0; i < student->count; i++) {
        total += student->scores[i];
    }
    return student->count > 0 ? (double)total / student->count : 0.0;
}

static double deviation(const Student *student) {
    double mean = average(student), squares = 0.0;
    for (int i = 0; i < student->count; i++) {
        double difference = student->scores[i] - mean;
        squares += difference * difference;
    }
    return sqrt(squares / student->count);
}

static char letter(double score) {
    switch ((int)score / 10) {
    case 10:
    case 9:
        return 'A';
    case 8:
        return 'B';
    case 7:
        return 'C';
    default:
        return score >= PASS_MARK ? 'D' : 'F';
    }
}

static int by_name(const void *a, const void *b) {
    return strcmp((*(Student *const *)a)->name, (*(Student *const *)b)->name);
}

static int by_average(const void *a, const void *b) {
    double left = average(*(Student *const *)a), right = average(*(Student *const *)b);
    return (left < right) - (left > right);
}

static void report(const Book *book, Order order) {
    Student **sorted = malloc(book->size * sizeof *sorted);
    if (sorted == NULL) {
        fail("out of memory");
    }
    size_t count = 0;
    for (Student *student = book->first; student != NULL; student = student->next) {
        sorted[count++] = student;
    }
    qsort(sorted, count, sizeof *sorted, order == BY_NAME ? by_name : by_average);
    for (size_t i = 0; i < count; i++) {
        double mean = average(sorted[i]);
        printf("%-10s %6.2f %5.2f %c\n", sorted[i]->name, mean, deviation(sorted[i]), letter(mean));
    }
    free(sorted);
}

static void clear(Book *book) {
    while (book->first != NULL) {
        Student *next = book->first->next;
        free(book->first);
        book->first = next;
    }
    book->size = 0;
}

int main(void) {
    static const char *const lines[] = {"ash 91", "birch 58", "ash 87", "cedar 74", "birch 66", "cedar 79"};
    Book book = {NULL, 0};
    for (size_t i = 0; i < sizeof lines / sizeof lines[0]; i++) {
        if (!record(&book, lines[i])) {
            fail("bad line");
        }
    }
    report(&book, BY_NAME);
    report(&book, BY_AVERAGE);
    clear(&book);
    return 0;
}
