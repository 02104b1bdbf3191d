/*
 * Preloaded into sanitized programs. Once the loader has unloaded a driver, what the driver's
 * globals pointed to reads as a leak, and its frames in a report have no names.
 */
__attribute__((visibility("default"))) int dlclose(void *library)
{
    return 0;
}
