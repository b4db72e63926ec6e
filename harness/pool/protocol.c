#include "harness/pool/protocol.h"

#include "base/json.h"

json_t *fl_golden_to_json(const fl_golden *golden) {
    json_t *sites = json_array();
    for (size_t i = 0; i < golden->site_count; i++) {
        const fl_site *site = &golden->sites[i];
        json_t *row = json_pack("[oIfii]", fl_json_text(site->name), (json_int_t)site->population,
                                site->weight, site->dtype, site->width);
        g_assert(row);
        json_array_append_new(sites, row);
    }
    json_t *columns = json_array();
    g_assert(golden->column_count <= FL_MAX_COLUMNS);
    for (size_t i = 0; i < golden->column_count; i++) {
        const fl_column *column = &golden->columns[i];
        json_array_append_new(columns, json_pack("[oi]", fl_json_text(column->name), column->type));
    }
    return json_pack("{soso}", "sites", sites, "columns", columns);
}

json_t *fl_device_to_json(const fl_device *device) {
    return json_pack("{sssososI}", "id", device->id, "name", fl_json_text(device->name),
                     "libraries", fl_json_text(device->libraries), "memory_bytes",
                     (json_int_t)device->memory_bytes);
}

fl_golden fl_golden_from_json(const json_t *json) {
    const json_t *site_rows = json_object_get(json, "sites");
    const json_t *column_rows = json_object_get(json, "columns");
    fl_site *sites = g_new0(fl_site, json_array_size(site_rows));
    fl_column *columns = g_new0(fl_column, json_array_size(column_rows));
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach(site_rows, i, row) {
        json_int_t population = 0;
        int dtype = 0;
        int width = 0;
        json_unpack(row, "[sIFii]", &sites[i].name, &population, &sites[i].weight, &dtype, &width);
        sites[i].width = (uint8_t)width;
        sites[i].population = (uint64_t)population;
        sites[i].dtype = (fl_dtype)dtype;
    }
    json_array_foreach(column_rows, i, row) {
        int type = 0;
        json_unpack(row, "[si]", &columns[i].name, &type);
        columns[i].type = (fl_column_type)type;
    }
    return (fl_golden){sites, json_array_size(site_rows), columns, json_array_size(column_rows)};
}

void fl_golden_clear(fl_golden *golden) {
    g_free((void *)golden->sites);
    g_free((void *)golden->columns);
    *golden = (fl_golden){0};
}
