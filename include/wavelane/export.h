/* Marks the symbols that the shared library exports. */
#ifndef WAVELANE_EXPORT_H
#define WAVELANE_EXPORT_H

#if defined(__GNUC__)
#define WAVELANE_API __attribute__((visibility("default")))
#else
#define WAVELANE_API
#endif

#endif
