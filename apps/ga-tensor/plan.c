#include "plan.h"

#include <cblas.h>
#include <math.h>

/* The free choices: which operand is on the left, and which tensor orders each group. */
enum { B_ON_LEFT = 1, ROWS_AS_LEFT = 2, COLUMNS_AS_RIGHT = 4, INNER_AS_RIGHT = 8, CHOICES = 16 };

static struct indices select_indices(const struct indices *source, unsigned set)
{
    struct indices selected = {0};
    indices_append(&selected, source, set);
    return selected;
}

static struct indices join(struct indices batch, const struct indices *slow,
                           const struct indices *fast)
{
    indices_append(&batch, slow, ~0u);
    indices_append(&batch, fast, ~0u);
    return batch;
}

/* Returns the number of elements that are permuted in one tile. */
static double choose_form(struct plan *plan, enum tensor_name name, const struct indices *rows,
                          const struct indices *columns)
{
    const struct indices *stored = &plan->expression.of[name];
    struct matrix_form form = {.indices = join(plan->batch, rows, columns)};
    struct indices transpose = join(plan->batch, columns, rows);
    form.permuted = !indices_equal(stored, &form.indices);
    if (form.permuted && name != TENSOR_C && indices_equal(stored, &transpose))
        form = (struct matrix_form){.indices = transpose, .transposed = true};
    plan->form[name] = form;
    return form.permuted ? box_real_volume(&plan->tiling.largest, stored) : 0;
}

static double apply_choice(struct plan *plan, int choice)
{
    plan->left = choice & B_ON_LEFT ? TENSOR_B : TENSOR_A;
    plan->right = choice & B_ON_LEFT ? TENSOR_A : TENSOR_B;
    const struct indices *of = plan->expression.of;
    const struct indices *left = &of[plan->left], *right = &of[plan->right], *c = &of[TENSOR_C];
    unsigned in_left = indices_set(left), in_right = indices_set(right), in_c = indices_set(c);

    plan->batch = select_indices(c, in_left & in_right);
    plan->rows = select_indices(choice & ROWS_AS_LEFT ? left : c, in_c & ~in_right);
    plan->columns = select_indices(choice & COLUMNS_AS_RIGHT ? right : c, in_c & ~in_left);
    plan->inner =
        select_indices(choice & INNER_AS_RIGHT ? right : left, in_left & in_right & ~in_c);
    return choose_form(plan, plan->left, &plan->rows, &plan->inner) +
           choose_form(plan, plan->right, &plan->inner, &plan->columns) +
           choose_form(plan, TENSOR_C, &plan->rows, &plan->columns);
}

void plan_init(struct plan *plan, const struct expression *expression, const struct tiling *tiling)
{
    *plan = (struct plan){.expression = *expression, .tiling = *tiling};
    plan->tasks =
        join(expression->of[TENSOR_C], &expression->of[TENSOR_A], &expression->of[TENSOR_B]);
    int best = 0;
    double least = INFINITY;
    for (int choice = 0; choice < CHOICES; choice++) {
        double permuted = apply_choice(plan, choice);
        if (permuted < least) {
            least = permuted;
            best = choice;
        }
    }
    apply_choice(plan, best);
}

double plan_flops(const struct plan *plan, const struct box *box)
{
    return 2 * box_real_volume(box, &plan->form[TENSOR_C].indices) *
           box_real_volume(box, &plan->inner);
}

void plan_multiply(const struct plan *plan, const struct box *box, const double *a, const double *b,
                   double keep, double *c)
{
    int64_t m = box_volume(box, &plan->rows), n = box_volume(box, &plan->columns),
            k = box_volume(box, &plan->inner), batches = box_volume(box, &plan->batch);
    const double *left = plan->left == TENSOR_A ? a : b, *right = plan->left == TENSOR_A ? b : a;
    bool turn_left = plan->form[plan->left].transposed,
         turn_right = plan->form[plan->right].transposed;
    for (int64_t h = 0; h < batches; h++)
        cblas_dgemm(CblasRowMajor, turn_left ? CblasTrans : CblasNoTrans,
                    turn_right ? CblasTrans : CblasNoTrans, m, n, k, 1, left + h * m * k,
                    turn_left ? m : k, right + h * k * n, turn_right ? k : n, keep, c + h * m * n,
                    n);
}
