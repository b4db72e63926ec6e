/* The SDC rate of each bit at each site. */
#include "reports/tables.h"

fl_table *fl_site_bits_table(const fl_subject *subject) {
    static const fl_table_column columns[] = {
        {.name = "site"},
        {.name = "bit"},
        {.name = "trials"},
        {.name = "sdc", .heading = "SDCs"},
        {.name = "sdc_rate", .heading = "SDC rate", .unit = "%", .estimates = true},
    };
    const fl_run *run = subject->run;
    fl_table *table = fl_run_table(subject, "site-bits", "Rates by site and bit");
    fl_table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (size_t site = 0; site < run->site_count; site++) {
        for (unsigned bit = 0; run->sites[site].share > 0 && bit < FL_MAX_BITS; bit++) {
            const fl_rate sdc = fl_summary_site_bit_outcome(subject->summary, site, bit, FL_SDC);
            if (sdc.trials > 0) {
                fl_table_add(table, fl_text_entry(run->sites[site].name));
                fl_table_add(table, fl_count_entry(bit));
                fl_table_add(table, fl_count_entry(sdc.trials));
                fl_table_add(table, fl_count_entry(sdc.events));
                fl_table_add(table, fl_estimate_entry(sdc.estimate));
            }
        }
    }
    fl_note_weights(table, run);
    return table;
}
