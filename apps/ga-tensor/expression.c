#include "expression.h"

#include <string.h>

#include "failure.h"

unsigned indices_set(const struct indices *indices)
{
    unsigned set = 0;
    for (int i = 0; i < indices->count; i++)
        set |= 1u << indices->label[i];
    return set;
}

void indices_append(struct indices *indices, const struct indices *source, unsigned set)
{
    for (int i = 0; i < source->count; i++)
        if (set & ~indices_set(indices) & 1u << source->label[i])
            indices->label[indices->count++] = source->label[i];
}

bool indices_equal(const struct indices *one, const struct indices *other)
{
    return one->count == other->count &&
           memcmp(one->label, other->label, one->count * sizeof *one->label) == 0;
}

bool expression_is_occupied(const struct expression *expression, int label)
{
    return expression->letter[label] >= 'i' && expression->letter[label] <= 'p';
}

static bool add_index(struct expression *expression, enum tensor_name name, char letter)
{
    struct indices *indices = &expression->of[name];
    if (indices->count == MOST_INDICES)
        return fail("a tensor can have at most %d indices", MOST_INDICES);
    int label = strchrnul(expression->letter, letter) - expression->letter;
    if (name == TENSOR_C && label == expression->label_count)
        return fail("index '%c' of the result is in neither operand", letter);
    if (name == TENSOR_C && indices_set(indices) & 1u << label)
        return fail("index '%c' is in the result twice", letter);
    if (label == expression->label_count)
        expression->letter[expression->label_count++] = letter;
    indices->label[indices->count++] = label;
    return true;
}

/* Without an arrow, einsum's result has the letters that appear once, in alphabetical order. */
static bool imply_result(struct expression *expression, const char *text)
{
    for (int letter = 'a'; letter <= 'z'; letter++) {
        const char *first = strchr(text, letter);
        if (first && first == strrchr(text, letter) && !add_index(expression, TENSOR_C, letter))
            return false;
    }
    return true;
}

bool expression_parse(struct expression *expression, const char *text)
{
    *expression = (struct expression){0};
    enum tensor_name name = TENSOR_A;
    for (const char *next = text; *next; next++) {
        if (*next >= 'a' && *next <= 'z') {
            if (!add_index(expression, name, *next))
                return false;
        } else if (*next == ',' && name == TENSOR_A) {
            name = TENSOR_B;
        } else if (strncmp(next, "->", 2) == 0 && name == TENSOR_B) {
            name = TENSOR_C;
            next++;
        } else if (*next != ' ') {
            return fail("unexpected '%s' in '%s': write two operands and a result in lower case, "
                        "as in 'ijcd,cdab->ijab'",
                        next, text);
        }
    }
    if (name == TENSOR_A)
        return fail("'%s' needs two operands, as in 'ijcd,cdab->ijab'", text);
    return name == TENSOR_C || imply_result(expression, text);
}
