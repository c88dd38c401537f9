#include "daemon/params/set.h"

#include <math.h>
#include <string.h>

const char *const precision_names[PREC_COUNT + 1] = { "s", "d", "c", "z", "h" };
const char *const size_names[SIZE_CLASS_COUNT + 1] = { "small", "medium", "large" };

blasd_status find_word(const char *what, const char *word, const char *const words[], int *index,
                       struct error *err)
{
    char choices[256] = "";

    for (int i = 0; words[i]; i++) {
        const size_t used = strlen(choices);

        if (strcmp(word, words[i]) == 0) {
            *index = i;
            return BLASD_OK;
        }
        snprintf(choices + used, sizeof choices - used, "%s%s", i ? ", " : "", words[i]);
    }
    return FAIL(err, BLASD_INVALID_ARGUMENT, "unknown %s \"%.64s\" (known: %s)", what, word,
                choices);
}

double any_number(const json_t *value)
{
    json_t *unquoted =
        json_is_string(value) ? json_loads(json_string_value(value), JSON_DECODE_ANY, NULL) : NULL;
    const json_t *bare = unquoted ? unquoted : value;
    const double number = json_is_number(bare) ? json_number_value(bare) : NAN;

    json_decref(unquoted);
    return number;
}

blasd_status whole_number(const json_t *value, int64_t *out, struct error *err)
{
    const double number = any_number(value);
    char shown[64] = "nothing";

    if (fabs(number) < 0x1p53 && number == (double)(int64_t)number) {
        *out = (int64_t)number;
        return BLASD_OK;
    }
    if (value)
        json_dumpb(value, memset(shown, 0, sizeof shown), sizeof shown - 1, JSON_ENCODE_ANY);
    return FAIL(err, BLASD_INVALID_ARGUMENT, "expected a whole number of up to 15 digits, not %s",
                shown);
}

static blasd_status find_parameter(const struct family *family, const char *name, int *index,
                                   struct error *err)
{
    const char *names[MAX_PARAMETERS + 1] = { NULL };

    for (int i = 0; family->parameters[i].name; i++)
        names[i] = family->parameters[i].name;
    return find_word("parameter", name, names, index, err);
}

blasd_status set_number(struct set *set, const char *name, int64_t number, struct error *err)
{
    const struct parameter *parameter;
    int index = 0;

    if (find_parameter(families[set->family], name, &index, err))
        return err->status;
    parameter = &families[set->family]->parameters[index];
    if (number < parameter->min || number > parameter->max)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "%s=%lld must be from %d to %d", name,
                    (long long)number, parameter->min, parameter->max);
    if (parameter->power_of_two && (number & (number - 1)))
        return FAIL(err, BLASD_INVALID_ARGUMENT, "%s=%lld must be a power of two", name,
                    (long long)number);
    set->tuning.value[index] = (int)number;
    set->given |= 1U << index;
    return BLASD_OK;
}

static blasd_status number_of_word(const struct parameter *parameter, const json_t *value,
                                   int64_t *out, struct error *err)
{
    const char *words[MAX_PARAMETERS + 1] = { NULL };
    int index = 0;

    for (int i = 0; i <= parameter->max - parameter->min; i++)
        words[i] = parameter->words[i];
    if (find_word("word", json_is_string(value) ? json_string_value(value) : "", words, &index,
                  err))
        return err->status;
    *out = parameter->min + index;
    return BLASD_OK;
}

blasd_status set_value(struct set *set, const char *name, const json_t *value, struct error *err)
{
    const struct parameter *parameter;
    int64_t number = 0;
    int index = 0;

    if (find_parameter(families[set->family], name, &index, err))
        return err->status;
    parameter = &families[set->family]->parameters[index];
    if (parameter->words ? number_of_word(parameter, value, &number, err)
                         : whole_number(value, &number, err))
        return error_prefix(err, "%s", name);
    return set_number(set, name, number, err);
}

blasd_status set_trait(struct set *set, enum trait trait, const char *text, struct error *err)
{
    if (!text || !*text || strlen(text) >= TRAIT_SIZE)
        return FAIL(err, BLASD_INVALID_ARGUMENT, "the device's %s must be text of 1 to %d bytes",
                    trait_names[trait], TRAIT_SIZE - 1);
    set->device.trait[trait] = text;
    return BLASD_OK;
}

json_t *values_to_json(enum family_id family, const struct tuning *tuning, unsigned bits)
{
    const struct parameter *parameter = families[family]->parameters;
    json_t *values = json_object();

    for (int i = 0; parameter->name; i++, parameter++) {
        const int value = tuning->value[i];

        if (bits >> i & 1)
            json_object_set_new(values, parameter->name,
                                parameter->words
                                    ? json_string(parameter->words[value - parameter->min])
                                    : json_integer(value));
    }
    return values;
}

json_t *words_to_json(unsigned bits, const char *const words[])
{
    json_t *list = json_array();

    for (int i = 0; words[i]; i++) {
        if (bits >> i & 1)
            json_array_append_new(list, json_string(words[i]));
    }
    return list;
}
