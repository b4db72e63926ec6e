/* Paths over a sphere by bearing and distance. Walking each must arrive within a metre. */
#include "workloads/corpus/support.h"

typedef struct {
    double latitude, longitude;
} place;

static double arc(place a, place b) {
    const double north = sin((b.latitude - a.latitude) / 2);
    const double east = sin((b.longitude - a.longitude) / 2);
    return 2 * asin(sqrt(north * north + cos(a.latitude) * cos(b.latitude) * east * east));
}

static double bearing(place a, place b) {
    const double east = b.longitude - a.longitude;
    return atan2(sin(east) * cos(b.latitude),
                 cos(a.latitude) * sin(b.latitude) - sin(a.latitude) * cos(b.latitude) * cos(east));
}

static place walk(place from, double heading, double angle) {
    const double height =
        sin(from.latitude) * cos(angle) + cos(from.latitude) * sin(angle) * cos(heading);
    const double east = atan2(sin(heading) * sin(angle) * cos(from.latitude),
                              cos(angle) - sin(from.latitude) * height);
    return (place){asin(height), from.longitude + east};
}

int main(void) {
    enum {
        PORTS = 90
    };

    const double earth_radius = 6371e3;
    place ports[PORTS];
    for (int i = 0; i < PORTS; i++) {
        ports[i].latitude = 2.4 * random_unit() - 1.2;
        ports[i].longitude = 2 * PI * random_unit();
    }
    bool passed = true;
    for (int from = 0; from < PORTS; from++) {
        for (int to = 0; to < from; to++) {
            place ship = ports[from];
            for (int legs = 2; legs > 0; legs--) {
                ship = walk(ship, bearing(ship, ports[to]), arc(ship, ports[to]) / legs);
            }
            passed &= earth_radius * arc(ship, ports[to]) < 1;
        }
    }
    return verdict(passed);
}
