/* The keywords that set nothing here, and the search for what a misspelt one may have meant. */
#include "md/base/failure.h"
#include "md/config/keywords.h"

#include <stdlib.h>
#include <string.h>

#define OFF "off no false 0"

/* In NAMD these change the speed, or the results within rounding and rigidTolerance, or nothing. */
static const char tuning[] =
    "twoAwayX twoAwayY twoAwayZ maxPatches minAtomsPerPatch hgroupCutoff "
    "ldBalancer ldbStrategy ldbPeriod firstLdbStep lastLdbStep hybridGroupSize "
    "ldbBackgroundScaling ldbPMEBackgroundScaling ldbHomeBackgroundScaling ldbRelativeGrainsize "
    "ldbUnloadPME ldbUnloadZero ldbUnloadOne ldbUnloadOutputPEs noPatchesOnZero noPatchesOnOne "
    "noPatchesOnOutputPEs maxSelfPart maxPairPart numAtomsSelf numAtomsPair useCkLoop "
    "proxySendSpanningTree proxyRecvSpanningTree useBarrier shiftIOToOne "
    "usePairlists pairlistMinProcs pairlistShrink pairlistGrow pairlistTrigger outputPairlists "
    "PMEBarrier PMEMinSlices PMEMinPoints PMEPencilsX PMEPencilsY PMEPencilsZ PMEPencilsYLayout "
    "PMEPencilsXLayout PMESendOrder PMEOffload usePMECUDA usePMEGPU useCUDA2 useCUDAdisable "
    "bondedCUDA bondedGPU GPUAtomMigration DeviceMigration GPUForceTable CUDAForceTable "
    "SOAintegrate useAVXTiles FFTWEstimate FFTWPatient FFTWUseWisdom FFTWWisdomFile useSettle "
    "minTinyStep minBabyStep outputCudaTiming oldParmReader";

static const struct feature {
    const char *switches;
    const char *what;
    const char *off;
    const char *companions;
} features[] = {
    {"colvars", "collective variables", OFF, "colvarsConfig colvarsInput"},
    {"IMDon", "interactive molecular dynamics (IMD)", OFF,
     "IMDport IMDfreq IMDwait IMDignore IMDignoreForces"},
    {"GBIS SASA", "implicit solvent (GBIS)", OFF,
     "solventDielectric intrinsicRadiusOffset ionConcentration GBISDelta GBISBeta GBISGamma "
     "alphaCutoff surfaceTension"},
    {"drude", "the Drude force field", OFF,
     "drudeTemp drudeDamping drudeBondLen drudeBondConst drudeHardWall drudeNbTholeCut"},
    {"SMD", "steered molecular dynamics", OFF, "SMDFile SMDk SMDk2 SMDVel SMDDir SMDOutputFreq"},
    {"TMD", "targeted molecular dynamics", OFF,
     "TMDk TMDOutputFreq TMDFile TMDFirstStep TMDLastStep TMDInitialRMSD TMDFinalRMSD"},
    {"MSM FMA FullDirect", "long-range electrostatics other than PME", OFF,
     "MSMGridSpacing MSMQuality MSMPadding MSMxmin MSMxmax MSMymin MSMymax MSMzmin MSMzmax"},
    {"LJPME", "Lennard-Jones forces by PME", OFF, ""},
    {"limitdist", "softened forces at short range", "0 0.0", ""},
    {"nonbondedScaling", "scaled nonbonded forces", "1 1.0", ""},
    {"martiniSwitching cosAngles", "the Martini force field", OFF, "martiniDielAllow"},
    {"gromacs", "GROMACS input files", OFF, "grotopfile grocoorfile"},
    {"tclForces tclBC", "forces from Tcl scripts", OFF, "tclForcesScript tclBCScript tclBCArgs"},
    {"constantForce", "constant forces", OFF, "consForceFile consForceScaling"},
    {"eFieldOn", "external electric fields", OFF, "eField eFieldNormalized eFieldFreq eFieldPhase"},
    {"gridForce mGridForce", "grid forces", OFF,
     "mGridForceFile mGridForceCol mGridForceChargeCol mGridForcePotFile mGridForceScale"},
    {"movingConstraints rotConstraints", "moving restraints", OFF,
     "movingConsVel rotConsAxis rotConsPivot rotConsVel"},
    {"alch", "alchemical free energies", OFF,
     "alchType alchFile alchCol alchOutFile alchOutFreq alchLambda alchLambda2 alchEquilSteps "
     "alchVdwShiftCoeff alchElecLambdaStart alchVdwLambdaEnd alchDecouple"},
    {"accelMD", "accelerated molecular dynamics", OFF,
     "accelMDdihe accelMDdual accelMDE accelMDalpha accelMDTE accelMDTalpha accelMDOutFreq "
     "accelMDG"},
    {"soluteScaling", "solute scaling", OFF,
     "soluteScalingFactor soluteScalingFile soluteScalingCol"},
    {"qmForces", "QM/MM", OFF, "qmParamPDB qmColumn qmSoftware qmExecPath qmBaseDir qmConfigLine"},
    {"loweAndersen", "the Lowe-Andersen thermostat", OFF,
     "loweAndersenTemp loweAndersenRate loweAndersenCutoff"},
    {"stochRescaleHeat", "the thermostat's heat and work in the log", OFF, ""},
    {"BerendsenPressure monteCarloPressure multigrator", "barostats other than the Langevin piston",
     OFF,
     "BerendsenPressureTarget BerendsenPressureCompressibility BerendsenPressureRelaxationTime "
     "BerendsenPressureFreq monteCarloPressureTarget monteCarloTemp monteCarloPressureFreq"},
    {"langevinPistonBarrier", "a piston that lags a step behind the pressure", "on yes true 1", ""},
    {"excludeFromPressure", "leaving atoms out of the pressure", OFF,
     "excludeFromPressureFile excludeFromPressureCol"},
    {"zeroMomentumAlt", "taking the same momentum from each atom", OFF, ""},
    {"MTSAlgorithm", "slow forces that are not impulses", "impulse verletI", ""},
    {"molly", "the mollified impulse method", OFF, "mollyTolerance mollyIterations"},
    {"velocityQuenching maximumMove", "velocity quenching", OFF, ""},
    {"pressureProfile", "pressure profiles", OFF, "pressureProfileSlabs pressureProfileFreq"},
    {"pairInteraction", "pair interaction analysis", OFF,
     "pairInteractionFile pairInteractionCol pairInteractionGroup1 pairInteractionGroup2"},
    {"forceDCDfreq", "trajectories of forces", OFF, "forceDCDfile"},
    {"benchmarkTime", "a limit to the time of a run", "0", ""},
};

enum { FEATURE_COUNT = sizeof features / sizeof *features };

static const char *next_word(const char *word)
{
    word += strcspn(word, " ");
    return word + (*word == ' ');
}

int word_index(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (int index = 0; *list; list = next_word(list), index++)
        if (strcspn(list, " ") == length && strncasecmp(list, word, length) == 0)
            return index;
    return -1;
}

bool keyword_is_idle(const char *name)
{
    for (int i = 0; i < FEATURE_COUNT; i++)
        if (word_index(features[i].companions, name) >= 0)
            return true;
    return word_index(tuning, name) >= 0;
}

const char *keyword_feature(const char *name, const char **off)
{
    for (int i = 0; i < FEATURE_COUNT; i++)
        if (word_index(features[i].switches, name) >= 0) {
            *off = features[i].off;
            return features[i].what;
        }
    return NULL;
}

enum { LONGEST_NAME = 40 };

/* The fewest insertions, deletions, changes and swaps of neighbours that make `a` into `b`. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (int i = 0; i <= a_length; i++)
        for (int j = 0; j <= b_length; j++) {
            int least = i + j;
            if (i > 0 && j > 0) {
                least = cost[i - 1][j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0);
                least = cost[i - 1][j] < least ? cost[i - 1][j] + 1 : least;
                least = cost[i][j - 1] < least ? cost[i][j - 1] + 1 : least;
            }
            if (i > 1 && j > 1 && strncasecmp(a + i - 1, b + j - 2, 1) == 0 &&
                strncasecmp(a + i - 2, b + j - 1, 1) == 0 && cost[i - 2][j - 2] < least)
                least = cost[i - 2][j - 2] + 1;
            cost[i][j] = least;
        }
    return cost[a_length][b_length];
}

struct guess {
    const char *word;
    int length, distance;
};

static void improve(struct guess *guess, const char *name, const char *list)
{
    for (; *list; list = next_word(list)) {
        int length = strcspn(list, " "), name_length = strnlen(name, LONGEST_NAME);
        if (abs(length - name_length) >= guess->distance)
            continue;
        int distance = edit_distance(name, name_length, list, length);
        if (distance < guess->distance)
            *guess = (struct guess){list, length, distance};
    }
}

bool keyword_fail_unknown(const char *prefix, const char *name, const char *others)
{
    if (strstr(name, "\xc2\xa0"))
        return fail("'%.80s' has a no-break space. Replace it with a plain one.", name);
    struct guess guess = {.distance = 2 + strnlen(name, LONGEST_NAME) / 4};
    for (int i = 0; i < keyword_count; i++)
        improve(&guess, name, keywords[i].name);
    improve(&guess, name, others);
    improve(&guess, name, tuning);
    for (int i = 0; i < FEATURE_COUNT; i++) {
        improve(&guess, name, features[i].switches);
        improve(&guess, name, features[i].companions);
    }
    const char *kind = *prefix ? "option" : "keyword";
    if (!guess.word)
        return fail("unknown %s '%s%.80s'. See wraith-md --%s.", kind, prefix, name,
                    *prefix ? "help" : "keywords");
    return fail("unknown %s '%s%.80s'. Did you mean '%s%.*s'?", kind, prefix, name, prefix,
                guess.length, guess.word);
}
