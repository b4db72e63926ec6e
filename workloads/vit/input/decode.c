#include "workloads/vit/input/decode.h"

#include <glib.h>
#include <libexif/exif-data.h>
#include <png.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

enum {
    MAX_JPEG_SCANS = 500, /* encoders write about ten, and each is a pass over the image */
};

#define EXIF_MARK "Exif\0"

/* Both libraries leave by longjmp, so all that must survive a failure lives here. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
    fl_pixels image;
    unsigned orientation;
    bool header_only;
    jmp_buf escape;
    fl_error *error;
} decoder;

static bool is_jpeg(const uint8_t *bytes, size_t size) {
    return size >= 3 && memcmp(bytes, "\xff\xd8\xff", 3) == 0;
}

bool fl_is_image(const uint8_t *bytes, size_t size) {
    return is_jpeg(bytes, size) ||
           (size >= FL_SIGNATURE_BYTES && png_sig_cmp(bytes, 0, FL_SIGNATURE_BYTES) == 0);
}

static bool allocate(decoder *state, size_t height, size_t width) {
    if (MAX(height, width) > FL_MAX_IMAGE_SIDE || height * width > FL_MAX_IMAGE_PIXELS) {
        return fl_fail(state->error, FL_BAD_INPUT,
                       "has %zux%zu pixels; the limit is %d megapixels, and %d on a side", width,
                       height, FL_MAX_IMAGE_PIXELS / 1000000, FL_MAX_IMAGE_SIDE);
    }
    if (state->header_only) {
        return true;
    }
    state->image = (fl_pixels){height, width, g_try_malloc(height * width * FL_PIXEL_BYTES)};
    return state->image.bytes || fl_fail(state->error, FL_BAD_INPUT, "does not fit in memory");
}

/* `bytes` start with EXIF_MARK. */
static void read_orientation(decoder *state, const uint8_t *bytes, size_t size) {
    ExifData *exif = exif_data_new();
    exif_data_unset_option(exif, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_load_data(exif, bytes, (unsigned)size);
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2) {
        state->orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif));
    }
    exif_data_unref(exif);
}

static void stop(decoder *state, const char *reason) {
    fl_error_set(state->error, FL_BAD_INPUT, "cannot be decoded (%s)", reason);
    longjmp(state->escape, 1);
}

static void stop_jpeg(j_common_ptr jpeg) {
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    stop(jpeg->client_data, message);
}

/* libjpeg only warns of lost data, and paints the rest grey. */
static void warn_jpeg(j_common_ptr jpeg, int level) {
    int code = jpeg->err->msg_code;
    if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER ||
                      code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC)) {
        stop_jpeg(jpeg);
    }
}

static void limit_scans(j_common_ptr jpeg) {
    if (((j_decompress_ptr)jpeg)->input_scan_number > MAX_JPEG_SCANS) {
        stop(jpeg->client_data, "too many progressive scans");
    }
}

/* Inks are stored inverted, as Adobe's programs write them. The rounding is Pillow's. */
static void convert_inks(uint8_t *row, size_t width) {
    for (size_t i = 0; i < width; i++) {
        uint8_t *pixel = row + i * FL_PIXEL_BYTES;
        for (size_t channel = 0; channel < 3; channel++) {
            int product = (255 - pixel[channel]) * pixel[3] + 128;
            pixel[channel] = (uint8_t)(pixel[3] - (((product >> 8) + product) >> 8));
        }
    }
}

static bool read_jpeg(decoder *state, j_decompress_ptr jpeg, struct jpeg_progress_mgr *progress) {
    if (setjmp(state->escape)) {
        return false;
    }
    jpeg_create_decompress(jpeg);
    jpeg->progress = progress;
    jpeg_mem_src(jpeg, state->bytes, state->size);
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(jpeg, TRUE);
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
        if (marker->data_length > sizeof EXIF_MARK &&
            memcmp(marker->data, EXIF_MARK, sizeof EXIF_MARK) == 0) {
            read_orientation(state, marker->data, marker->data_length);
            break;
        }
    }
    if (!allocate(state, jpeg->image_height, jpeg->image_width)) {
        return false;
    }
    if (state->header_only) {
        return true;
    }
    jpeg->out_color_space = jpeg->num_components == 4 ? JCS_CMYK : JCS_EXT_RGBX;
    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW row =
            state->image.bytes + jpeg->output_scanline * state->image.width * FL_PIXEL_BYTES;
        jpeg_read_scanlines(jpeg, &row, 1);
        if (jpeg->out_color_space == JCS_CMYK) {
            convert_inks(row, state->image.width);
        }
    }
    return true;
}

static bool decode_jpeg(decoder *state) {
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress = {.progress_monitor = limit_scans};
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors), .client_data = state};
    errors.error_exit = stop_jpeg;
    errors.emit_message = warn_jpeg;
    bool done = read_jpeg(state, &jpeg, &progress);
    jpeg_destroy_decompress(&jpeg);
    return done;
}

static void stop_png(png_structp png, png_const_charp message) {
    stop(png_get_error_ptr(png), message);
}

/* libpng warns only of chunks that do not hold pixels. */
static void warn_png(png_structp png, png_const_charp message) {
    (void)png;
    (void)message;
}

static void feed_png(png_structp png, png_bytep bytes, size_t count) {
    decoder *state = png_get_io_ptr(png);
    if (count > state->size) {
        stop(state, "the PNG file is cut short");
    }
    memcpy(bytes, state->bytes, count);
    state->bytes += count;
    state->size -= count;
}

static void read_png_orientation(decoder *state, png_structp png, png_infop info) {
    png_bytep exif = NULL;
    png_uint_32 size = 0;
    if (png_get_eXIf_1(png, info, &size, &exif)) {
        g_autoptr(GByteArray) marked = g_byte_array_new();
        g_byte_array_append(marked, (const uint8_t *)EXIF_MARK, sizeof EXIF_MARK);
        g_byte_array_append(marked, exif, size);
        read_orientation(state, marked->data, marked->len);
    }
}

static bool read_png(decoder *state, png_structp png, png_infop info) {
    if (setjmp(state->escape)) {
        return false;
    }
    png_set_read_fn(png, state, feed_png);
    /* Each of these may inflate to megabytes, and a file may hold a thousand. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, (png_const_bytep) "zTXt\0iTXt\0iCCP",
                                3);
    png_read_info(png, info);
    if (!allocate(state, png_get_image_height(png, info), png_get_image_width(png, info))) {
        return false;
    }
    if (state->header_only) {
        return true;
    }
    png_set_expand(png);
    png_set_strip_16(png);
    png_set_gray_to_rgb(png);
    png_set_filler(png, 0, PNG_FILLER_AFTER);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; pass++) {
        for (size_t y = 0; y < state->image.height; y++) {
            png_read_row(png, state->image.bytes + y * state->image.width * FL_PIXEL_BYTES, NULL);
        }
    }
    png_read_end(png, info);
    read_png_orientation(state, png, info);
    return true;
}

static bool decode_png(decoder *state) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, state, stop_png, warn_png);
    png_infop info = png_create_info_struct(png);
    bool done = info ? read_png(state, png, info)
                     : fl_fail(state->error, FL_BAD_INPUT, "does not fit in memory");
    png_destroy_read_struct(&png, &info, NULL);
    return done;
}

/* EXIF's orientations 2 to 8 are the seven other ways to mirror and transpose a rectangle. */
static void turn_upright(fl_pixels *image, unsigned orientation) {
    bool transposed = orientation >= 5;
    bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
    bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    fl_pixels upright = {transposed ? image->width : image->height,
                         transposed ? image->height : image->width,
                         g_malloc(image->height * image->width * FL_PIXEL_BYTES)};
    for (size_t y = 0; y < image->height; y++) {
        size_t row = from_bottom ? image->height - 1 - y : y;
        for (size_t x = 0; x < image->width; x++) {
            size_t column = from_right ? image->width - 1 - x : x;
            size_t place = transposed ? column * upright.width + row : row * upright.width + column;
            memcpy(upright.bytes + place * FL_PIXEL_BYTES,
                   image->bytes + (y * image->width + x) * FL_PIXEL_BYTES, FL_PIXEL_BYTES);
        }
    }
    g_free(image->bytes);
    *image = upright;
}

static bool decode(decoder *state) {
    return is_jpeg(state->bytes, state->size) ? decode_jpeg(state) : decode_png(state);
}

bool fl_check_image_header(const uint8_t *bytes, size_t size, fl_error *error) {
    return decode(&(decoder){.bytes = bytes, .size = size, .header_only = true, .error = error});
}

bool fl_decode(const uint8_t *bytes, size_t size, fl_pixels *image, fl_error *error) {
    decoder state = {.bytes = bytes, .size = size, .error = error};
    if (!decode(&state)) {
        g_free(state.image.bytes);
        return false;
    }
    if (state.orientation >= 2 && state.orientation <= 8) {
        turn_upright(&state.image, state.orientation);
    }
    *image = state.image;
    return true;
}
