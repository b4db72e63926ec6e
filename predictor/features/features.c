#include "predictor/features/features.h"

#include "predictor/features/estimate.h"
#include "predictor/features/paris.h"

static double count_operand_bits(const fl_trace *trace) {
    double bits = 0;
    for (uint32_t i = 0; i < trace->operand_count; i++) {
        bits += trace->segments[trace->operand_segments[i]].exposed * trace->operands[i].lanes *
                trace->operands[i].width;
    }
    return bits;
}

json_t *fl_measure_features(GBytes *survey, const fl_judging *judging, fl_error *error) {
    g_autoptr(fl_trace) trace = fl_trace_read(survey);
    if (!trace) {
        fl_error_set(error, FL_CANNOT_RUN, "the samples of the traced run are not whole");
        return NULL;
    }
    const double bits = count_operand_bits(trace);
    if (bits == 0) {
        fl_error_set(error, FL_BAD_INPUT, "the program executes no operand that a fault can hit");
        return NULL;
    }
    const fl_flow flow = fl_find_flow(trace);
    g_auto(fl_memory) memory = fl_find_dependences(trace, &flow);
    g_auto(fl_model) model = fl_build_model(trace, &flow, &memory, judging);
    json_t *features = json_object();
    fl_add_model_features(&model, features);
    json_object_set_new(features, "comparison.margin", json_real(fl_comparison_margin(trace)));
    fl_add_paris_features(trace, &flow, &memory, features);
    return json_pack("{sosI}", "features", features, "operand_bits", (json_int_t)MIN(bits, 0x1p62));
}
