/* Multiplies matrices with oneDNN, which has a copy of ittapi of its own, inside a task. */
#include "programs/common/gpu.h"

#include <dnnl.h>
#include <ittnotify.h>

#define SIZE 512
#define RUNS 40
#define TRY(call) REQUIRE((call) == dnnl_success)

int main(void)
{
    static const int roles[] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST};
    static float matrices[3][SIZE * SIZE];
    __itt_domain *domain = __itt_domain_create("program");
    dnnl_memory_desc_t shape;
    dnnl_matmul_desc_t product;
    dnnl_primitive_desc_t plan;
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t args[3];
    dnnl_engine_t engine;
    dnnl_stream_t stream;

    TRY(dnnl_engine_create(&engine, dnnl_cpu, 0));
    TRY(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
    TRY(dnnl_memory_desc_init_by_tag(&shape, 2, (dnnl_dims_t){SIZE, SIZE}, dnnl_f32, dnnl_ab));
    for (int i = 0; i < 3; i++) {
        args[i].arg = roles[i];
        TRY(dnnl_memory_create(&args[i].memory, &shape, engine, matrices[i]));
    }
    TRY(dnnl_matmul_desc_init(&product, &shape, &shape, NULL, &shape));
    TRY(dnnl_primitive_desc_create(&plan, &product, NULL, engine, NULL));
    TRY(dnnl_primitive_create(&primitive, plan));

    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("infer"));
    for (int i = 0; i < RUNS; i++)
        TRY(dnnl_primitive_execute(primitive, stream, 3, args));
    __itt_task_end(domain);
    return 0;
}
