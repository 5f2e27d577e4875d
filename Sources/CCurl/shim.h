// libcurl's variadic functions, which Swift cannot call, with one type each.
#pragma once

#include <curl/curl.h>

#if LIBCURL_VERSION_NUM < 0x074E00
#error "mediatool needs libcurl 7.78 or later"
#endif

typedef size_t (*mt_curl_receiver)(char *bytes, size_t size, size_t count, void *opaque);

static inline CURLcode mt_curl_start(void) { return curl_global_init(CURL_GLOBAL_DEFAULT); }

static inline CURLcode mt_curl_set_number(CURL *curl, CURLoption option, long value) {
    return curl_easy_setopt(curl, option, value);
}

static inline CURLcode mt_curl_set_text(CURL *curl, CURLoption option, const char *value) {
    return curl_easy_setopt(curl, option, value);
}

static inline CURLcode mt_curl_set_pointer(CURL *curl, CURLoption option, void *value) {
    return curl_easy_setopt(curl, option, value);
}

static inline CURLcode mt_curl_set_receiver(CURL *curl, CURLoption option, mt_curl_receiver value) {
    return curl_easy_setopt(curl, option, value);
}

static inline CURLcode mt_curl_result(const CURLMsg *message) { return message->data.result; }
