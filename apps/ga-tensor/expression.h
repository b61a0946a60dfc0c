/* A binary contraction in einsum form. */
#ifndef TENSOR_EXPRESSION_H
#define TENSOR_EXPRESSION_H

#include <stdbool.h>

enum { MOST_INDICES = 8, MOST_LABELS = 2 * MOST_INDICES };
enum tensor_name { TENSOR_A, TENSOR_B, TENSOR_C, TENSOR_COUNT };

/* A label numbers a letter of the expression. The last index of a list varies fastest. */
struct indices {
    int count;
    int label[MOST_LABELS];
};

struct expression {
    int label_count;
    char letter[MOST_LABELS + 1];
    struct indices of[TENSOR_COUNT];
};

/* Returns false, with the reason in `failure`, if `text` is not a contraction of two tensors. */
bool expression_parse(struct expression *expression, const char *text);

bool expression_is_occupied(const struct expression *expression, int label);

/* A set has a bit for each label. */
unsigned indices_set(const struct indices *indices);

/* Appends the labels of `source` that are in `set` and not yet in `indices`. */
void indices_append(struct indices *indices, const struct indices *source, unsigned set);

bool indices_equal(const struct indices *one, const struct indices *other);

#endif
